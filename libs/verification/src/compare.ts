// A suite's run beside its baseline, test by test, so that one old failure hides nothing.
import { listNames, plural, type CheckResult } from '@crewline/contracts';
import { isPageCheck, testsThat } from './baseline.ts';
import { resultOf, type SuiteRun, type Tests } from './check-runner.ts';
import { hasTimedOut, NO_TESTS_NOTE } from './verdict.ts';

export interface Comparison {
  result: CheckResult;
  /** Of the tests that passed before: those that fail now, and those that are skipped or gone. */
  broken: string[];
  missing: string[];
  /** Whether some test passes that did not before. */
  hasGained: boolean;
  /** Why this run cannot show that nothing broke. */
  gap: string | null;
}

const newFailures = (names: string[]) => `${plural(names.length, 'new test')} failed: ${listNames(names)}`;

/** `before` is undefined for a suite that the job has added. */
export function compare(run: SuiteRun, before: SuiteRun | undefined): Comparison {
  const [{ tests }, result] = [run, resultOf(run)];
  const was = (name: string) => before?.tests.get(name);
  const passedBefore = before ? testsThat(before.tests, 'passed') : [];
  const failing = testsThat(tests, 'failed');
  const broken = failing.filter((name) => was(name) === 'passed');
  const missing = passedBefore.filter((name) => (tests.get(name) ?? 'skipped') === 'skipped');
  const hasGained = testsThat(tests, 'passed').some((name) => was(name) !== 'passed');
  const answer = (changes: Partial<CheckResult>, gap: string | null = null) => ({
    result: { ...result, ...changes },
    broken,
    missing,
    hasGained,
    gap: isPageCheck(result) ? null : gap,
  });
  const failed = (note: string) => answer({ status: 'failed', note });

  // The exit code is not asked, since a script can hide a failure from it.
  if (broken.length > 0)
    return failed(`${plural(broken.length, 'test')} passed before and now failed: ${listNames(broken)}`);
  const added = failing.filter((name) => was(name) !== 'failed');
  if (result.status === 'passed' && added.length === 0) return answer({});
  if (result.status === 'passed') return failed(newFailures(added));
  if (result.status === 'not_checked') {
    const neverHadTests = result.note === NO_TESTS_NOTE && (!before || before.note === NO_TESTS_NOTE);
    return answer({}, neverHadTests ? null : `did not run: ${result.note}`);
  }
  if (!before || before.status === 'passed' || before.note === NO_TESTS_NOTE) return answer({});
  if (missing.length > 0)
    return failed(
      `${plural(missing.length, 'test')} passed before and now did not run: ${listNames(missing)}`,
    );
  if (before.status === 'not_checked')
    return answer(
      { status: 'not_checked', note: `${result.note}, and it has no baseline` },
      `fails, and did not run before this job: ${before.note}`,
    );
  if (before.tests.size === 0 || tests.size === 0)
    return answer(
      { status: 'failed_before' },
      'was already failing and reported no individual test, so a new failure would go unseen',
    );
  if (added.length > 0) return failed(newFailures(added));
  const note =
    failing.length > 0
      ? `as before this job: ${listNames(failing)}`
      : `${result.note} as before this job, with no failing test`;
  const ranNothing = testsThat(tests, 'passed').length === 0;
  return answer(
    { status: 'failed_before', note },
    ranNothing ? 'has no passing test' : hasTimedOut(result) ? `was ${result.note}` : null,
  );
}

/** Each command's run in the baseline. A job can change a command's text, as by adding a module to the project. */
export function pairSuites(commands: string[], before: SuiteRun[]): Map<string, SuiteRun> {
  const pairs = new Map(
    before.flatMap((suite) => (commands.includes(suite.command) ? [[suite.command, suite]] : [])),
  );
  const program = (command: string) => /^(\(cd .*? && )?\S+/.exec(command)?.[0];
  const left = before.filter(({ command }) => !pairs.has(command));
  for (const command of commands.filter((other) => !pairs.has(other))) {
    const at = left.findIndex((suite) => program(suite.command) === program(command));
    for (const suite of at < 0 ? [] : left.splice(at, 1)) pairs.set(command, suite);
  }
  return pairs;
}

/** For a check that is not the project's suite. A script can hide a failing test from its exit code. */
export function withHiddenFailures(run: SuiteRun, before: Tests): CheckResult {
  const added = testsThat(run.tests, 'failed').filter((name) => before.get(name) !== 'failed');
  const isHiding = run.status === 'passed' && added.length > 0;
  return { ...resultOf(run), ...(isHiding && { status: 'failed', note: newFailures(added) }) };
}
