// All that code can find out about a job's result. libs/pipeline draws the verdict from it.
import {
  noFindings,
  plural,
  type CheckResult,
  type Findings,
  type Retired,
  type VerificationPlan,
} from '@crewline/contracts';
import { writtenIn } from './authorship.ts';
import { named, testsOf } from './baseline.ts';
import { CheckRunner, type CheckSite, type SuiteRun } from './check-runner.ts';
import { claimsOf } from './evidence/claims.ts';
import { findFlaky } from './evidence/flaky.ts';
import { tryMutants } from './evidence/mutants.ts';
import { prove } from './evidence/prove.ts';
import { judgeRequirements, listEvidence } from './evidence/requirements.ts';
import { runFinalChecks } from './final-checks.ts';
import { checkRunCommand } from './run-command.ts';
import { failuresOf, unrunByTester } from './testers-share.ts';
import type { Trial } from './trial.ts';
import { NO_TESTS_NOTE } from './verdict.ts';
import { weakenedOwnTests } from './weakening/own-tests.ts';
import { weakenedProjectTests } from './weakening/project-tests.ts';

interface Result {
  /** The coders' work, and that with the tester's files and the guides. */
  head: string;
  commit: string;
  testerFiles: string[];
  mutantSeconds: number;
}

const LISTED_TESTS = 200;
const NO_MUTANTS = { unnoticed: [], mutantsTried: 0, untested: [], untried: 0 };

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
  const checked = await runFinalChecks(site, runner, commit, plan.checks, plan.inheritance?.failing ?? []);
  const { runs, before, broken, unseen, gaps } = checked;
  const isInstalled = !checked.results.some(({ source }) => source === 'install');
  const started = isInstalled ? await checkRunCommand(site, commit, plan.documents) : null;
  const results = [...checked.results, ...(started?.result ? [started.result] : [])];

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

  const claims = claimsOf(trial);
  const flaky = hasFailed ? [] : await findFlaky(trial, claims);
  const { reactions, forChange, notes } = await prove(
    trial,
    hasFailed ? claims.filter(({ requirement }) => requirement) : claims,
  );
  const telling = new Set([...reactions].flatMap(([{ run }, reaction]) => (reaction === 'fails' ? run : [])));
  const isSteady = !hasFailed && flaky.length === 0;
  const { untested, untried, ...mutants } = isSteady
    ? await tryMutants(trial, [...telling], mutantSeconds)
    : NO_MUTANTS;
  const requirements = judgeRequirements(trial, { reactions, flaky, untested });

  const judged = Object.values(requirements);
  const isInherited = (index: number) => plan.requirements[index]?.isInherited;
  const isBacked =
    judged.some(({ evidence }) => evidence[0]?.by === 'tester') &&
    judged.every(({ evidence }, index) => evidence[0]?.by === 'tester' || isInherited(index));
  const withLeave = (retired: Retired): Retired =>
    plan.mayRetire.some((part) => retired.test.includes(part))
      ? { ...retired, by: 'user', isAllowed: true }
      : retired;
  const lost = hasFailed ? [] : (await weakenedProjectTests(trial, unseen)).map(withLeave);
  const retired = hasFailed ? [] : [...lost, ...(await weakenedOwnTests(trial, isBacked)).map(withLeave)];
  const regressions = [
    ...broken,
    ...(hasFailed
      ? unseen
      : lost.flatMap(({ test, isAllowed }) =>
          !isAllowed && trial.oldTests.get(test) === 'passed' ? test : [],
        )),
  ];
  return {
    ...noFindings(),
    ...mutants,
    ...(await failuresOf(trial, results)),
    results,
    requirements,
    gaps,
    notes: [
      ...notes,
      ...(untried > 0 ? [`There was no time for ${plural(untried, 'more planted change')}.`] : []),
    ],
    regressions: regressions.slice(0, LISTED_TESTS),
    retired: retired.toSorted((a, b) => Number(a.isAllowed) - Number(b.isAllowed)).slice(0, LISTED_TESTS),
    flaky: flaky.map(({ test }) => test).slice(0, LISTED_TESTS),
    evidence: listEvidence(forChange.filter((claim) => !flaky.includes(claim))),
    testerUnrun: await unrunByTester(trial),
    isBlocked: isBlocked(checked.results),
    isUsersWord: runs.some((run) => isUsersWord(trial, run)),
    howToRun: started?.howToRun ?? (await site.installer.describe(commit)).howToRun,
  };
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
  if (tests.size > 0) return named(tests, 'passed').some((name) => oldTests.has(name));
  const isNewSuite =
    /^(npm|pnpm|yarn|bun|make)( run)? (test|check)$/.test(command.trim()) && before.length === 0;
  return !isNewSuite;
}
