// Commands that an agent has found are accepted only by running them.
import { clipOutput, type CheckResult } from '@crewline/contracts';
import { isSourceFile } from '@crewline/workspace';
import { testsThat, runSuites, unstartedSuite, type BaselineRun } from './baseline.ts';
import { CheckRunner, type CheckSite, type SuiteRun } from './check-runner.ts';
import { isBuildScript, isTestSupport } from './test-files.ts';

export const describeFailure = ({ command, note, output }: CheckResult) =>
  `$ ${command}\n${clipOutput(output.trim(), 3_000)}\n(${note})`;

const hasPassed = ({ status, tests }: SuiteRun) =>
  status === 'passed' || testsThat(tests, 'passed').length > 0;

export async function trySetup(
  site: CheckSite,
  base: string,
): Promise<{ baseline: BaselineRun } | { objection: string }> {
  const { checks } = await site.installer.describe(base);
  if (checks.length === 0) return { objection: 'It gives no test command.' };
  await using runner = await CheckRunner.open(site, base, checks);
  const baseline = await runSuites(runner, checks);
  const silent = baseline.suites.some(hasPassed) ? undefined : baseline.suites[0];
  const failure = baseline.install ?? unstartedSuite(baseline) ?? silent;
  if (failure) return { objection: `No test passed in a clean checkout:\n${describeFailure(failure)}` };

  const { repository } = site.installer.site.folder;
  const sources = (await repository.files(base)).filter(
    ({ path, mode }) => mode !== '120000' && isCode(path),
  );
  const blob = await repository.storeText('');
  await runner.switchTo(
    await repository.overlay(
      base,
      sources.map((file) => ({ ...file, blob })),
    ),
  );
  const emptied = await runSuites(runner, checks);
  const notices = baseline.suites.some(({ status, tests }, index) => {
    const after = emptied.suites[index];
    if (tests.size === 0) return status === 'passed' && after?.status !== 'passed';
    return testsThat(tests, 'passed').some((name) => after?.tests.get(name) !== 'passed');
  });
  if (notices) return { baseline };
  return {
    objection:
      "The same tests pass when the project's source files are emptied, so they do not run this code. Is another copy of the project installed?",
  };
}

/** Shell scripts and build files are left, since a command that fails for want of them shows nothing about the code. */
const isCode = (path: string) =>
  isSourceFile(path) &&
  !isTestSupport(path) &&
  !isBuildScript(path) &&
  !/(^|\/)scripts?\/|\.(sh|bash)$/.test(path);
