import type { TestResult } from './ecosystem.ts';

/** What a test's parameters may put into its name that differs from run to run. */
const CHANGING: [RegExp, string][] = [
  [/\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/gi, '<uuid>'],
  [/\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\.\d+/g, '<time>'],
  [/(?<![\w.])(\/private)?\/(tmp|var\/folders)\/[^\s'"),\]]+/g, '<temporary>'],
  [/(?<=localhost|127\.0\.0\.1|\[::1\]):[3-6]\d{4}\b/g, ':<port>'],
  // A pointer, as Go prints it.
  [/0xc0[\da-f]{8}\b/g, '<address>'],
  // Python's and Java's default way to print an object, and Java's to print a lambda.
  [/ at 0x[\da-f]+/gi, ''],
  [/(?<=[\w;]|\[[A-Z])@[\da-f]{5,8}\b(?!\.\w)/g, ''],
  [/(?<=\$\$Lambda)(\$\d+)?\/(0x)?[\da-f]+/g, ''],
];

export function stableName(name: string): string {
  return CHANGING.reduce((result, [pattern, mark]) => result.replace(pattern, mark), name);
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
