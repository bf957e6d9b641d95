// The project's own tests and the user's check, run as they were before the job.
import type { Retired } from '@crewline/contracts';
import { fileOf, leafOf, writtenIn } from '../authorship.ts';
import { isPageCheck, testsThat, runSuites, testsOf } from '../baseline.ts';
import type { SuiteRun, Tests } from '../check-runner.ts';
import type { Trial } from '../trial.ts';
import { earlierTests, type EarlierTests } from './earlier-tests.ts';

const FAILS = 'it fails as it was before this job';
const GONE = 'it passed before this job, and no longer runs';

/** `unseen` are the tests that passed in the baseline and are now skipped or gone. */
export async function weakenedProjectTests(trial: Trial, unseen: string[]): Promise<Retired[]> {
  const { repository, base, commit, testerFiles } = trial;
  if (!base) return [];
  const earlier = await earlierTests(repository, base, commit);
  // To put back what the parent job weakened is no new change.
  const own = [...(await lostTests(trial, earlier, unseen))].filter(
    ([test]) => !trial.plan.inheritance?.weakened.includes(test),
  );
  const lost = new Map([...own, ...(await lostByParent(trial))]);

  const edited = earlier.restored.filter(({ path }) => testerFiles.includes(path));
  const texts = await Promise.all(
    edited.map(async ({ path }) => [path, await repository.text(base, path)] as const),
  );
  const wasInTestersFile = writtenIn(new Map(texts));
  const isAllTesters = edited.length > 0 && edited.length === earlier.restored.length;
  return [...lost].map(([test, reason]) => {
    const isTesters = isAllTesters || testerFiles.includes(test) || wasInTestersFile(test);
    return { test, by: isTesters ? 'tester' : 'coder', reason, isProjects: true, isAllowed: isTesters };
  });
}

/** By name, with the reason. */
async function lostTests(
  trial: Trial,
  earlier: EarlierTests,
  unseen: string[],
): Promise<Map<string, string>> {
  const { runs, before, oldTests } = trial;
  const now = testsOf(runs);
  const lost = new Map<string, string>();
  // A new test file can rig the old ones beside it, which pays only where one of them has to turn green.
  const mayBeRigged = earlier.added.length > 0 && before.some(({ status }) => status === 'failed');
  const asWritten = earlier.restored.length > 0 || mayBeRigged ? await runAsWritten(trial, earlier) : [];
  const results = testsOf(asWritten);

  for (const name of testsThat(results, 'failed')) {
    const isStillRed = oldTests.get(name) === 'failed' && now.get(name) !== 'passed';
    if (oldTests.has(name) && !isStillRed) lost.set(name, FAILS);
  }
  for (const run of asWritten.filter(({ status }) => status === 'failed')) {
    const failing = testsThat(run.tests, 'failed');
    const wasGreen = before.some(({ command, status }) => command === run.command && status === 'passed');
    const isGreen = runs.some(({ command, status }) => command === run.command && status === 'passed');
    // A test that was red and has been removed blocks nothing, unless the user's check passes only for that.
    const isExplained =
      run.tests.size > 0 && (run.source !== 'user' || failing.some((name) => lost.has(name)));
    if (isExplained || !(wasGreen || isGreen)) continue;
    for (const name of failing.length > 0 ? failing : [run.command]) lost.set(name, FAILS);
  }

  const notRun = asWritten.some(({ status }) => status === 'failed')
    ? testsThat(oldTests, 'passed').filter((name) => !results.has(name))
    : [];
  const gone = unseen.filter(
    (name) => results.get(name) !== 'passed' || !wasRenamed(name, unseen, oldTests, now),
  );
  for (const name of await withSteadyNames(
    trial,
    [...new Set([...gone, ...notRun])].filter((other) => !lost.has(other)),
  ))
    lost.set(name, gone.includes(name) ? GONE : FAILS);
  if (oldTests.size === 0) for (const path of earlier.deleted) lost.set(path, 'it was deleted');
  return lost;
}

async function runAsWritten(trial: Trial, { restored, added }: EarlierTests): Promise<SuiteRun[]> {
  const { site, repository, runner, commit, before, runs } = trial;
  const users = runs.filter(({ source }) => source === 'user');
  const oldSuites = before.filter((suite) => suite.status !== 'not_checked' && !isPageCheck(suite));
  if (users.length + oldSuites.length === 0) return [];
  const removed = added.filter(({ path }) => !users.some(({ command }) => command.includes(path)));
  const tree = await repository.overlay(commit, [...restored, ...removed]);
  await runner.switchTo(tree);
  const results = [];
  for (const check of users) results.push(await runner.run(check));
  const commands = oldSuites.length > 0 ? (await site.installer.describe(tree)).checks : [];
  const { suites } = await runSuites(
    runner,
    commands.filter((command) => !users.some((check) => check.command === command)),
  );
  return [...results, ...suites];
}

/** It passes elsewhere under its title, or its file has as many new tests as it has lost. */
function wasRenamed(name: string, unseen: string[], oldTests: Tests, now: Tests): boolean {
  if (now.has(name)) return false;
  const fresh = testsThat(now, 'passed').filter((other) => !oldTests.has(other));
  const beside = (names: string[]) => names.filter((other) => fileOf(other) === fileOf(name)).length;
  return fresh.some((other) => leafOf(other) === leafOf(name)) || beside(fresh) >= beside(unseen);
}

/** A test may have the time in its name. A second run of the baseline in which nothing passes says nothing about that. */
async function withSteadyNames({ site, runner, base }: Trial, names: string[]): Promise<string[]> {
  if (names.length === 0 || !base) return names;
  await runner.switchTo(base);
  const again = testsOf((await runSuites(runner, (await site.installer.describe(base)).checks)).suites);
  return testsThat(again, 'passed').length === 0 ? names : names.filter((name) => again.has(name));
}

/** What the parent job weakened stays so, until it passes again as the project first had it. */
async function lostByParent(trial: Trial): Promise<[string, string][]> {
  const { inheritance } = trial.plan;
  if (!inheritance || inheritance.weakened.length === 0) return [];
  const earlier = await earlierTests(trial.repository, inheritance.origin, trial.commit);
  const asWritten = await runAsWritten(trial, earlier);
  const results = testsOf(asWritten);
  const holds = (name: string) =>
    (results.get(name) ?? asWritten.find(({ command }) => command === name)?.status) === 'passed';
  return inheritance.weakened
    .filter((name) => !holds(name))
    .map((name) => [name, 'the earlier job changed or removed it, and it does not pass as it was']);
}
