// All that code can find out about a job's result. libs/pipeline draws the verdict from it.
import { noFindings, type CheckResult, type Findings, type VerificationPlan } from '@crewline/contracts';
import { writtenIn } from './authorship.ts';
import { testsThat, testsOf } from './baseline.ts';
import { CheckRunner, type CheckSite, type SuiteRun } from './check-runner.ts';
import { weighEvidence } from './evidence/weigh-evidence.ts';
import { runFinalChecks } from './final-checks.ts';
import { checkRunCommand } from './run-command.ts';
import { failuresOf, unrunByTester } from './tester-results.ts';
import type { Trial } from './trial.ts';
import { hasTimedOut, NO_TESTS_NOTE } from './verdict.ts';
import { retiredTests } from './weakening/retired-tests.ts';

interface Result {
  /** The coders' work, and that with the tester's files and the guides. */
  head: string;
  commit: string;
  testerFiles: string[];
  mutantSeconds: number;
}

const LISTED_TESTS = 200;

export async function verifyResult(
  site: CheckSite,
  plan: VerificationPlan,
  result: Result,
): Promise<Findings> {
  const { head, commit, testerFiles, mutantSeconds } = result;
  const {
    folder: { repository },
    base,
  } = site.installer.site;
  const commands = [...plan.checks, ...plan.replaced].map(({ command }) => command);
  await using runner = await CheckRunner.open(site, commit, [
    ...commands,
    ...(await site.installer.describe(commit)).checks,
  ]);
  runner.keepsSite = true;
  const checked = await runFinalChecks(site, runner, commit, plan.checks, plan.inheritance?.failing ?? []);
  const { runs, before, broken, unseen, gaps } = checked;
  const isInstalled = !checked.results.some(({ source }) => source === 'install');
  const started = isInstalled ? await checkRunCommand(site, commit, plan.documents) : null;
  const results = [...markRepeats(checked.results, runs), ...(started?.result ? [started.result] : [])];

  const texts = await Promise.all(
    testerFiles.map(async (path) => [path, await repository.text(commit, path)] as const),
  );
  const isTesters = writtenIn(new Map(texts));
  const trial: Trial = {
    site,
    repository,
    runner,
    plan,
    base,
    head,
    commit,
    runs,
    before,
    oldTests: testsOf(before),
    testerFiles,
    isTesters,
  };
  const hasFailed = results.some(({ status }) => status === 'failed');
  const weighed = await weighEvidence(trial, hasFailed, mutantSeconds);
  const { retired, regressions } = hasFailed
    ? { retired: [], regressions: unseen }
    : await retiredTests(trial, unseen, weighed.requirements);
  const { failing, testerFailures } = await failuresOf(trial, results);
  return {
    ...noFindings(),
    ...weighed,
    results,
    gaps,
    passing: testsThat(testsOf(runs), 'passed').length,
    failing: failing.slice(0, LISTED_TESTS),
    testerFailures: testerFailures.slice(0, LISTED_TESTS),
    regressions: [...broken, ...regressions].slice(0, LISTED_TESTS),
    retired: retired.slice(0, LISTED_TESTS),
    flaky: weighed.flaky.slice(0, LISTED_TESTS),
    testerUnrun: await unrunByTester(trial),
    site: runner.site,
    isBlocked: isBlocked(checked.results),
    isUsersWord: runs.some((run) => isUsersWord(trial, run)),
    howToRun: started?.howToRun ?? (await site.installer.describe(commit)).howToRun,
  };
}

function markRepeats(results: CheckResult[], runs: SuiteRun[]): CheckResult[] {
  const seen = new Set<string>();
  return results.map((result) => {
    const run = runs.find(({ command }) => command === result.command);
    const failing = run && result.status === 'failed' ? testsThat(run.tests, 'failed') : [];
    const isRepeat = !hasTimedOut(result) && failing.length > 0 && failing.every((test) => seen.has(test));
    for (const test of failing) seen.add(test);
    return isRepeat ? { ...result, isRepeat } : result;
  });
}

function isBlocked(results: CheckResult[]): boolean {
  const unrun = results.filter(({ status, note }) => status === 'not_checked' && note !== NO_TESTS_NOTE);
  return (
    results.some(({ source }) => source === 'install') ||
    unrun.some(({ source }) => source === 'user') ||
    (unrun.length > 0 && unrun.length === results.length)
  );
}

/** `--check "npm test"` on a project that had no tests only runs what a model wrote. */
function isUsersWord({ oldTests, before }: Trial, { source, status, tests, command }: SuiteRun): boolean {
  if (source !== 'user' || status !== 'passed') return false;
  if (tests.size > 0) return testsThat(tests, 'passed').some((name) => oldTests.has(name));
  const isNewSuite =
    /^(npm|pnpm|yarn|bun|make)( run)? (test|check)$/.test(command.trim()) && before.length === 0;
  return !isNewSuite;
}
