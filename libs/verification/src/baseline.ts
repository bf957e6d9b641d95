// The project's install and its suite, test by test, on the starting commit.
import { clipOutput, type CheckResult, type SuiteSummary } from '@crewline/contracts';
import { ecosystems, type TestResult } from '@crewline/ecosystems';
import { writeAtomically, type JobFolder } from '@crewline/workspace';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { CheckRunner, type CheckSite, type Problems, type SuiteRun, type Tests } from './check-runner.ts';
import { NO_TESTS_NOTE } from './verdict.ts';

export interface BaselineRun extends Problems {
  suites: SuiteRun[];
}

const LISTED_TESTS = 50;

const MISSING_SETUP = [
  /: (command )?not found$/m,
  ...ecosystems.flatMap(({ missingSetup = [] }) => missingSetup),
];

export const testsThat = (tests: Tests, wanted: TestResult['status']) =>
  [...tests].flatMap(([name, status]) => (status === wanted ? name : []));

export const testsOf = (runs: SuiteRun[]): Tests => new Map(runs.flatMap(({ tests }) => [...tests]));

/** Opening a page is Crewline's idea and not the project's suite, so a machine with no browser leaves no gap. */
export const isPageCheck = ({ command }: Pick<CheckResult, 'command'>) => /(^|&& )check-page /.test(command);

export async function takeBaseline(site: CheckSite, treeish: string): Promise<BaselineRun> {
  const { checks } = await site.installer.describe(treeish);
  await using runner = await CheckRunner.open(site, treeish, checks);
  return await runSuites(runner, checks);
}

export async function runSuites(runner: CheckRunner, commands: string[]): Promise<BaselineRun> {
  const problems = await runner.prepare();
  const suites = [];
  for (const command of commands) suites.push(await runner.run({ source: 'project', task: null, command }));
  return { ...problems, suites };
}

/** A suite that was red because of the code has started, even if none of its tests passed. */
export function unstartedSuite({ suites, build }: BaselineRun): CheckResult | undefined {
  return suites.find(({ command, status, note, output, tests }) => {
    if (status === 'passed' || isPageCheck({ command }) || testsThat(tests, 'passed').length > 0)
      return false;
    if (status === 'not_checked') return note !== NO_TESTS_NOTE;
    return MISSING_SETUP.some((sign) => sign.test(output) || sign.test(build?.output ?? ''));
  });
}

export function summarise({ command, status, note, output, tests }: SuiteRun): SuiteSummary {
  const failing = testsThat(tests, 'failed');
  return {
    command,
    status: status === 'failed_before' ? 'failed' : status,
    note,
    passed: testsThat(tests, 'passed').length,
    failed: failing.length,
    failing: failing.slice(0, LISTED_TESTS).map((name) => name.slice(0, 300)),
    ...(status === 'failed' && failing.length === 0 && { output: clipOutput(output.trim(), 1_000) }),
  };
}

export function saveBaseline(folder: JobFolder, { suites, ...problems }: BaselineRun): Promise<void> {
  const stored = { ...problems, suites: suites.map((suite) => ({ ...suite, tests: [...suite.tests] })) };
  return writeAtomically(folder.baseline, JSON.stringify(stored));
}

/** Null until one has been taken. */
export async function savedBaseline(folder: JobFolder): Promise<BaselineRun | null> {
  if (!existsSync(folder.baseline)) return null;
  const { suites, ...problems } = JSON.parse(await readFile(folder.baseline, 'utf8')) as BaselineRun;
  return { ...problems, suites: suites.map((suite) => ({ ...suite, tests: new Map(suite.tests) })) };
}
