// Stable Rust has no report for machines, so its text is read. What tests and their child processes print lands in
// the same text, so a status comes from the closing list of failures, and not from the end of a test's own line.
import type { TestResult } from '../ecosystem.ts';
import { stableName } from '../stable-name.ts';

/** One test program, from `running N tests` to its summary. */
interface Run {
  target: string;
  size: number;
  tests: Map<string, string>;
  /** The names under the latest `failures:`. Set once the tests have ended. */
  failures?: Set<string>;
}

const TARGET =
  /^\s+(?:Running (?:unittests )?(?:(\S.*) \()?\S*\/([\w-]+)-[\da-f]{16}(?:\.exe)?\)?|Doc-tests (\S+))$/;
const TEST =
  /\btest (\S+ - (?:.*? )?\(line \d+\)|\S+)(?: - (?:should panic|compile fail|compile))? \.\.\. (ok|ignored)?/g;
const SUMMARY = /^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured/;
const CRASH = /^\s+process didn't exit successfully: /;
const NEXTEST = /^\s+(PASS|LEAK|FAIL|SKIP|TIMEOUT|SIG[A-Z]+) \[[^\]]*\] (?:\([^)]*\) )?(\S+) (\S+)$/;

export function readCargoResults(output: string): TestResult[] {
  const results: TestResult[] = [];
  let target: string | undefined;
  let run: Run | undefined;
  const end = (isComplete: boolean) => {
    if (run) results.push(...resultsOf(run, isComplete));
    run = undefined;
  };

  for (const line of output.split('\n')) {
    if (!run) {
      const [, file, program, documented] = TARGET.exec(line) ?? [];
      if (program || documented) target = documented ?? [program, file].filter(Boolean).join(' ');
      const size = /^running (\d+) tests?$/.exec(line)?.[1];
      if (size && target) run = { target, size: Number(size), tests: new Map() };
      // A program with a harness of its own, or one that failed after its summary.
      else if (target && CRASH.test(line)) results.push({ name: target, status: 'failed' });
      else results.push(...readNextestLine(line));
      continue;
    }
    const counts = SUMMARY.exec(line)?.slice(1).map(Number);
    // A summary with another total is that of a suite which one of the tests started.
    if (counts?.reduce((sum, count) => sum + count) === run.size) end(true);
    else if (counts) run.failures = undefined;
    else if (CRASH.test(line) && !run.failures) end(false);
    else if (line === 'failures:') run.failures = new Set();
    else if (run.failures) run.failures.add(line.trim());
    else for (const [, name = '', status = ''] of line.matchAll(TEST)) run.tests.set(name, status);
  }
  end(false);
  return results;
}

function resultsOf({ target, tests, failures }: Run, isComplete: boolean): TestResult[] {
  // trybuild prints a line of the same form for each file that it compiles.
  const own = [...tests].filter(([name]) => !/^[^:]+\.rs$/.test(name));
  const results = own.map(([name, printed]): TestResult => {
    const hasPassed = isComplete ? !failures?.has(name) : printed === 'ok';
    return {
      name: stableName(`${target} > ${name.replace(/( -)? \(line \d+\)$/, '')}`),
      status: printed === 'ignored' ? 'skipped' : hasPassed ? 'passed' : 'failed',
    };
  });
  return isComplete ? results : [...results, { name: target, status: 'failed' }];
}

function readNextestLine(line: string): TestResult[] {
  const [, word, program, test] = NEXTEST.exec(line) ?? [];
  if (!word) return [];
  const status = word === 'SKIP' ? 'skipped' : ['PASS', 'LEAK'].includes(word) ? 'passed' : 'failed';
  return [{ name: `${program} > ${test}`, status }];
}
