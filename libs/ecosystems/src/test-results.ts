import type { SuiteOutput, TestResult } from './ecosystem.ts';
import { ecosystems } from './ecosystems.ts';

const reportings = ecosystems.flatMap(({ reporting }) => reporting ?? []);

/** The command, made to report each test that it runs. */
export function withReporting(command: string): string {
  const lines = (when: 'before' | 'after') => reportings.flatMap((reporting) => reporting[when] ?? []);
  return [
    ...lines('before'),
    `(\n${command}\n)`,
    'crewline_status=$?',
    ...lines('after'),
    'exit $crewline_status',
  ].join('\n');
}

/** Tests that share a name count as one, which has failed if any of them has. */
export function readTestResults(run: SuiteOutput): Map<string, TestResult['status']> {
  const results = new Map<string, TestResult['status']>();
  for (const { name, status } of reportings.flatMap(({ read }) => read(run))) {
    const earlier = results.get(name);
    if (earlier !== 'failed' && !(earlier && status === 'skipped')) results.set(name, status);
  }
  return results;
}
