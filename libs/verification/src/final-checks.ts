// Runs every check on the result, and sets the project's suite beside its baseline.
import { oneLine, type Check, type CheckResult } from '@crewline/contracts';
import { isPageCheck, testsThat, runSuites, savedBaseline, testsOf, type BaselineRun } from './baseline.ts';
import type { CheckRunner, CheckSite, Problems, SuiteRun } from './check-runner.ts';
import { compare, pairSuites, withHiddenFailures } from './compare.ts';
import { NO_TESTS_NOTE } from './verdict.ts';

export interface FinalChecks {
  results: CheckResult[];
  /** One for each command, the project's suites first, with the status that its result has. */
  runs: SuiteRun[];
  /** The suites on the starting commit. */
  before: SuiteRun[];
  /** Of the tests that passed there: those that fail now, and those that are skipped or gone. */
  broken: string[];
  unseen: string[];
  gaps: string[];
}

const NO_BASELINE: BaselineRun = { install: null, build: null, suites: [] };

/** `mustPass` are tests that a parent job left failing. They get no excuse from the baseline. */
export async function runFinalChecks(
  site: CheckSite,
  runner: CheckRunner,
  commit: string,
  assigned: Check[],
  mustPass: string[],
): Promise<FinalChecks> {
  const { installer } = site;
  const { folder, base } = installer.site;
  const { checks: suiteCommands, builds } = await installer.describe(commit);

  // The user's check and the project's come first, so that no model's check can change what they find.
  for (const check of assigned.filter(({ source }) => source === 'user')) await runner.run(check);
  const hasWork = assigned.length + suiteCommands.length + builds.length > 0;
  const now = hasWork ? await runSuites(runner, suiteCommands) : NO_BASELINE;
  const own: SuiteRun[] = [];
  for (const check of assigned) {
    const isRepeat = own.some(
      ({ source, task, command }) =>
        source === check.source && task === check.task && command === check.command,
    );
    if (!isRepeat) own.push(await runner.run(check));
  }

  const before = (await savedBaseline(folder)) ?? (await lateBaseline(site, runner));
  for (const { tests } of before.suites)
    for (const name of mustPass) if (tests.has(name)) tests.set(name, 'passed');
  const earlier = pairSuites(suiteCommands, before.suites);
  const comparisons = now.suites.map((suite) => compare(suite, earlier.get(suite.command)));
  const gaps = comparisons.flatMap(({ result, gap }) => (gap ? `${suiteName(result)} ${gap}.` : []));

  const paired = [...earlier.values()];
  const gone = before.suites.filter((suite) => !paired.includes(suite) && suite.note !== NO_TESTS_NOTE);
  const passing = new Set(testsThat(testsOf(now.suites), 'passed'));
  for (const suite of gone.filter((other) => other.tests.size === 0 && !isPageCheck(other)))
    gaps.push(`${suiteName(suite)} is gone.`);

  const oldTests = testsOf(before.suites);
  const judged: CheckResult[] = [
    ...own.map((run) => {
      const suite = comparisons.find((other) => other.result.command === run.command)?.result;
      const standsAlone = !suite || (run.source === 'user' && suite.status !== 'failed');
      return standsAlone
        ? withHiddenFailures(run, oldTests)
        : { ...suite, source: run.source, task: run.task };
    }),
    ...comparisons
      .map(({ result }) => result)
      .filter(({ command }) => !assigned.some((check) => check.command === command)),
  ];
  await excuseOldFailures(runner, judged, base, [...suiteCommands, ...mustPass]);
  const setup = setupVerdict(now, before);
  const results = judged.map((result) => (setup.isOurFault ? asNotChecked(result) : result));
  const runs = [...now.suites, ...own]
    .filter((run, index, all) => all.findIndex(({ command }) => command === run.command) === index)
    .map((run) => ({ ...run, ...results.find(({ command }) => command === run.command) }));
  return {
    results: [...setup.results, ...results],
    runs,
    before: before.suites,
    broken: comparisons.flatMap(({ broken }) => broken),
    unseen: [
      ...comparisons.flatMap(({ result, missing }) => (result.status === 'not_checked' ? [] : missing)),
      ...testsThat(testsOf(gone), 'passed').filter((name) => !passing.has(name)),
    ],
    gaps: [...setup.gaps, ...(setup.isOurFault ? [] : gaps)],
  };
}

const suiteName = ({ command }: CheckResult) => `The project's suite (${oneLine(command, 80)})`;

/** For a job without a saved baseline, such as one that was stored in format 1. */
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

function asNotChecked(result: CheckResult): CheckResult {
  if (result.status === 'passed' || result.status === 'not_checked') return result;
  return { ...result, status: 'not_checked', note: 'dependencies could not be installed' };
}

/** An earlier job's check that already failed on the starting commit is reported apart. */
async function excuseOldFailures(
  runner: CheckRunner,
  results: CheckResult[],
  base: string | null,
  unexcused: string[],
) {
  const suspects = results.filter(
    ({ source, status, command }) =>
      status === 'failed' && source === 'earlier' && !unexcused.includes(command),
  );
  if (!base || suspects.length === 0) return;
  await runner.switchTo(base);
  for (const result of suspects)
    if ((await runner.run(result)).status === 'failed') result.status = 'failed_before';
}
