// A test that has another name on the next run would count as lost.
import type { TestResult } from './ecosystem.ts';

/** Without what a test's title may take from one run: temporary paths, addresses, ports, ids and the time. */
export function stableName(name: string): string {
  return name
    .replace(/(?<![\w.])(\/private)?\/(tmp|var\/folders)\/[^\s'"),]+/g, '<temporary>')
    .replace(/\b0x[\da-f]{9,12}\b/g, '<address>')
    .replace(/(localhost|127\.0\.0\.1|\[::1\]):[3-6]\d{4}\b/g, '$1:<port>')
    .replace(/\b[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[\da-f]{4}-[\da-f]{12}\b/g, '<id>')
    .replace(/\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\.\d+Z?/g, '<time>')
    .replace(/\s+/g, ' ');
}

/** Tells apart tests of one name that come in a fixed order, so that an old failure does not hide a new one. */
export function numberRepeats(results: TestResult[]): TestResult[] {
  const counts = new Map<string, number>();
  return results.map(({ name, status }) => {
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return { name: count > 1 ? `${name} (${count})` : name, status };
  });
}
