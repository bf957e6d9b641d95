import * as z from 'zod';
import type { Reporting, SuiteOutput, TestResult } from '../ecosystem.ts';
import { writeFileLines } from '../shell.ts';
import { stableName } from '../stable-name.ts';
import { GO_TEST } from './go-test.ts';
import { readJsonLines } from '../json-lines.ts';

/** It leaves the PATH before Go starts, so the tests themselves find the real one. */
const LAUNCHER = `#!/bin/sh
folder=\${0%/*}
outer=$PATH
PATH=$(printf %s "$PATH" | tr : '\\n' | grep -vxF "$folder" | paste -sd: -)
case $1 in
  test) exec node "$folder/go-test.cjs" "$@" ;;
  -C) if [ "$3" = test ]; then cd "$2" && shift 2 && exec node "$folder/go-test.cjs" "$@"; fi ;;
esac
go=$(command -v go)
PATH=$outer exec "$go" "$@"`;

export const goReporting: Reporting = {
  before: [
    'if [ -d "$CREWLINE_REPORTS" ] && command -v go >/dev/null && crewline_go=$(mktemp -d); then',
    'ln -s "$CREWLINE_REPORTS" "$crewline_go/reports"',
    writeFileLines('"$crewline_go/go-test.cjs"', GO_TEST),
    writeFileLines('"$crewline_go/go"', LAUNCHER),
    'chmod +x "$crewline_go/go"; export PATH="$crewline_go:$PATH"',
    'fi',
  ].join('\n'),
  read,
};

const eventSchema = z.object({
  Action: z.enum(['run', 'pass', 'fail', 'skip']),
  Package: z.string(),
  Test: z.string().optional(),
});
const STATUSES = { pass: 'passed', fail: 'failed', skip: 'skipped' } as const;

function read({ reports }: SuiteOutput): TestResult[] {
  return [...reports].flatMap(([name, report]) =>
    /^go-[\d-]+\.jsonl$/.test(name) ? readEvents(report) : [],
  );
}

function readEvents(report: string): TestResult[] {
  const results: TestResult[] = [];
  const running = new Set<string>();
  const withFailedTest = new Set<string>();
  for (const { Action, Package, Test } of readJsonLines(report, eventSchema)) {
    const name = `${Package} > ${Test}`;
    if (!Test) {
      // It did not compile, or it failed outside its tests.
      if (Action === 'fail' && !withFailedTest.has(Package))
        results.push({ name: Package, status: 'failed' });
    } else if (Action === 'run') {
      // A benchmark that passes gets no closing event.
      if (!Test.startsWith('Benchmark')) running.add(name);
    } else {
      running.delete(name);
      results.push({ name, status: STATUSES[Action] });
      if (Action === 'fail') withFailedTest.add(Package);
    }
  }
  // A crash or a time limit leaves a test without an end.
  for (const name of running) results.push({ name, status: 'failed' });
  return results.map(({ name, status }) => ({ name: stableName(name), status }));
}
