import type { TestResult } from '../ecosystem.ts';
import { numberRepeats, stableName } from '../stable-name.ts';

const STATUSES: Record<string, TestResult['status']> = { pass: 'passed', fail: 'failed' };

/** Bun loads nothing that the environment names, but it prints every test when there is no terminal. */
export function readBunResults(output: string): TestResult[] {
  if (!output.includes('bun test v')) return [];
  const results: TestResult[] = [];
  // `bun run --filter` puts the package and the script before each line.
  const files = new Map<string, string>();
  for (const printed of output.split('\n')) {
    const [, prefix = '', line = ''] = /^(\S+ \S*test\S*: )?(.*)/.exec(printed) ?? [];
    const header = /^(?:::group::)?(\S.*[._](?:test|spec)\.[cm]?[jt]sx?):$/.exec(line)?.[1];
    if (header) files.set(prefix, prefix + header);
    // The summary lists failed and skipped tests again.
    if (/^\d+ tests? (failed|skipped|todo):$|^Ran \d+ tests? across/.test(line)) files.delete(prefix);
    const file = files.get(prefix);
    if (!file) continue;
    if (line === '# Unhandled error between tests') results.push({ name: file, status: 'failed' });
    const [, word, title] =
      /^\((pass|fail|skip|todo)\) (.*?)(?: \(attempt \d+\))?(?: \[[\d.]+m?s\])?$/.exec(line) ?? [];
    if (word) results.push({ name: stableName(`${file} > ${title}`), status: STATUSES[word] ?? 'skipped' });
  }
  return numberRepeats(results);
}
