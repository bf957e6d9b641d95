import { oneLine, type Check, type CheckResult } from '@crewline/contracts';
import type { Repository } from '@crewline/workspace';
import { isPageCheck, named, runSuites, savedBaseline, type BaselineRun } from './baseline.ts';
import { CheckRunner, type CheckSite, type Problems, type SuiteRun } from './check-runner.ts';
import { compare, listTests, pairSuites } from './compare.ts';
import { isTestFile, isTestSupport } from './test-files.ts';
import { NO_TESTS_NOTE } from './verdict.ts';

export interface FinalChecks {
  commit: string;
  assigned: Check[];
  /** For each task whose check has still to be proven: the commits before and after the work that it checks. */
  unproven: Map<number, { from: string | null; to: string | null }>;
}

const LISTED_REGRESSIONS = 200;
const NO_BASELINE: BaselineRun = { install: null, build: null, suites: [] };

/** Runs the project's own checks and the assigned ones. `proofs` says, by task, whether a check fails without its code. */
export async function runFinalChecks(site: CheckSite, { commit, assigned, unproven }: FinalChecks) {
  const { installer } = site;
  const { folder, base } = installer.site;
  const { checks: suiteCommands, builds } = await installer.describe(commit);
  const commands = [...assigned.map(({ command }) => command), ...suiteCommands];
  await using runner = await CheckRunner.open(site, commit, commands);

  // The user's check and the project's come first, so that no model's check can prepare the ground for them.
  for (const check of assigned.filter(({ source }) => source === 'user')) await runner.run(check);
  const hasWork = commands.length + builds.length > 0;
  const now = hasWork ? await runSuites(runner, suiteCommands) : NO_BASELINE;
  const own: CheckResult[] = [];
  for (const check of assigned) own.push(await runner.run(check));

  const proofs = await proveChecks(folder.repository, runner, own, unproven);
  const before = (await savedBaseline(folder)) ?? (await lateBaseline(site, runner));
  const earlier = pairSuites(suiteCommands, before.suites);
  const comparisons = now.suites.map((suite) => compare(suite, earlier.get(suite.command)));
  const gaps = comparisons.flatMap(({ result, gap }) => (gap ? `${suiteName(result)} ${gap}.` : []));

  const paired = [...earlier.values()];
  const gone = before.suites.filter((suite) => !paired.includes(suite) && suite.note !== NO_TESTS_NOTE);
  const passing = new Set(now.suites.flatMap(({ tests }) => named(tests, 'passed')));
  for (const suite of gone.filter((other) => other.tests.size === 0 && !isPageCheck(other)))
    gaps.push(`${suiteName(suite)} is gone.`);
  const failed = comparisons.filter(({ result }) => result.status === 'failed');
  const unseen = [
    ...comparisons.flatMap(({ result, missing }) => (result.status === 'not_checked' ? [] : missing)),
    ...gone.flatMap(({ tests }) => named(tests, 'passed').filter((name) => !passing.has(name))),
  ];
  const missing =
    failed.length > 0 || !base ? unseen : await stillMissing(site, runner, unseen, base, commit);
  if (failed.length === 0 && missing.length > 0)
    gaps.push(
      `Tests that passed before this job no longer run, or were removed and fail on the new code: ${listTests(missing)}.`,
    );

  const results: CheckResult[] = [
    ...own.map((result) => {
      const suite = comparisons.find((other) => other.result.command === result.command)?.result;
      const standsAlone = !suite || (result.source === 'user' && suite.status !== 'failed');
      return standsAlone ? result : { ...suite, source: result.source, task: result.task };
    }),
    ...comparisons
      .map(({ result }) => result)
      .filter(({ command }) => !assigned.some((check) => check.command === command)),
  ];
  await excuseOldFailures(runner, results, base, suiteCommands);
  const setup = setupVerdict(now, before);
  return {
    results: [...setup.results, ...results.map((result) => (setup.isOurFault ? unblamed(result) : result))],
    proofs,
    regressions: [...comparisons.flatMap(({ broken }) => broken), ...missing].slice(0, LISTED_REGRESSIONS),
    gaps: [...setup.gaps, ...(setup.isOurFault ? [] : gaps)],
    hasGained: comparisons.some(({ hasGained }) => hasGained),
  };
}

const suiteName = ({ command }: CheckResult) => `The project's suite (${oneLine(command, 80)})`;

/** A job that began under an older release has none yet. */
async function lateBaseline({ installer }: CheckSite, runner: CheckRunner): Promise<BaselineRun> {
  const { base } = installer.site;
  const { installs, builds, checks } = await installer.describe(base);
  if (!base || installs.length + builds.length + checks.length === 0) return NO_BASELINE;
  await runner.switchTo(base);
  return runSuites(runner, checks);
}

/** An install or a build fails the job only if it worked before. */
function setupVerdict(now: Problems, before: Problems) {
  const step = now.install ? 'install' : 'build';
  const problem = now[step];
  if (!problem) return { results: [], gaps: [], isOurFault: false };
  if (problem.status === 'failed' && !before[step])
    return { results: [problem], gaps: [], isOurFault: false };
  const cause = `${oneLine(problem.command, 80)}: ${problem.note}`;
  if (step === 'build' && problem.status === 'failed')
    return {
      results: [{ ...problem, status: 'failed_before' as const }],
      gaps: [`The build fails, as it did before this job (${cause}).`],
      isOurFault: false,
    };
  return {
    results: [{ ...problem, status: 'not_checked' as const }],
    gaps: [`Crewline could not install the project (${cause}). Give a command that works with --setup.`],
    isOurFault: true,
  };
}

function unblamed(result: CheckResult): CheckResult {
  if (result.status === 'passed' || result.status === 'not_checked') return result;
  return { ...result, status: 'not_checked', note: 'dependencies could not be installed' };
}

/** A test is not missed if it was only renamed, or if its name changes from run to run. */
async function stillMissing(
  site: CheckSite,
  runner: CheckRunner,
  names: string[],
  base: string,
  commit: string,
) {
  const { repository } = site.installer.site.folder;
  const passingOn = async (treeish: string) => {
    await runner.switchTo(treeish);
    const { suites } = await runSuites(runner, (await site.installer.describe(treeish)).checks);
    return new Set(suites.flatMap(({ tests }: SuiteRun) => named(tests, 'passed')));
  };
  if (names.length === 0) return [];
  const oldTests = (await repository.changes(commit, base)).filter(
    ({ kind, path }) => kind !== 'deleted' && isTestFile(path),
  );
  const withOldTests =
    oldTests.length > 0 ? await passingOn(await repository.overlay(commit, oldTests)) : new Set();
  const missing = names.filter((name) => !withOldTests.has(name));
  if (missing.length === 0) return [];
  const again = await passingOn(base);
  // A second baseline in which nothing passes says nothing about names.
  return again.size === 0 ? missing : missing.filter((name) => again.has(name));
}

/** A check proves something only if it fails on its task's base commit plus the task's test files. */
async function proveChecks(
  repository: Repository,
  runner: CheckRunner,
  results: CheckResult[],
  unproven: FinalChecks['unproven'],
) {
  const proofs: Record<number, boolean> = {};
  for (const [task, { from, to }] of unproven) {
    const result = results.find((check) => check.source === 'task' && check.task === task);
    if (result?.status !== 'passed') continue;
    const changes = await repository.changes(from, to);
    const tests = changes.filter(({ kind, path }) => kind !== 'deleted' && isTestSupport(path));
    await runner.switchTo(await repository.overlay(from, tests));
    proofs[task] = (await runner.run(result)).status === 'failed';
  }
  return proofs;
}

/** An earlier job's check that already failed on the starting commit is reported apart. */
async function excuseOldFailures(
  runner: CheckRunner,
  results: CheckResult[],
  base: string | null,
  suites: string[],
) {
  const suspects = results.filter(
    ({ source, status, command }) => status === 'failed' && source === 'earlier' && !suites.includes(command),
  );
  if (!base || suspects.length === 0) return;
  await runner.switchTo(base);
  for (const result of suspects)
    if ((await runner.run(result)).status === 'failed') result.status = 'failed_before';
}
