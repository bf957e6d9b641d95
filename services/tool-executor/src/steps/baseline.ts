import { clipOutput, oneLine, PROJECT_FILE, type CheckResult, type ProjectSetup } from '@crewline/contracts';
import { BadProjectFile, commandsOf, readProjectFile, type Environment } from '@crewline/environment';
import { SETUP_LANE, setupOf, type BuildState, type StepEvent } from '@crewline/pipeline';
import {
  describeFailure,
  isTestFile,
  problemOf,
  readyFolder,
  saveBaseline,
  summarise,
  takeBaseline,
  trySetup,
  unstartedSuite,
  type BaselineRun,
  type CheckSite,
} from '@crewline/verification';
import { isSourceFile, type Repository } from '@crewline/workspace';
import { checkSite, type ProjectInput } from '../project-commands.ts';

type Event = StepEvent<'baseline'>;

const CI_FILE =
  /^(\.(github|gitea|forgejo)\/workflows\/|\.circleci\/|\.gitlab-ci\.yml$|\.travis\.yml$|Jenkinsfile$|azure-pipelines)/;

export const shownCommands = ({ installs, builds, checks }: Environment) => ({
  install: installs,
  build: builds,
  test: checks,
});

/** Installs the starting commit, runs its suite, or tries the commands that an agent has found. */
export async function runBaseline(input: ProjectInput): Promise<Event> {
  const { baseline, project } = input.state;
  if (!baseline || !project.base) return { type: 'yielded' };
  if (baseline.stage === 'trying') return tryFound(input, project.base);
  const site = await checkSite(input);
  const environment = await site.installer.describe(project.base);
  return baseline.stage === 'installing'
    ? install(input, site, environment)
    : test(input, site, environment, project.base);
}

/** Its CI has tests to run that nothing here would, and the user has given no check in their place. */
export async function hasUnfoundSuite(
  state: BuildState,
  repository: Repository,
  base: string | null,
  { checks }: Environment,
) {
  if (
    checks.length > 0 ||
    state.brief.check !== null ||
    state.brief.sources.some(({ kind }) => kind === 'parent')
  )
    return false;
  const paths = (await repository.files(base)).map(({ path }) => path);
  return (
    paths.some((path) => CI_FILE.test(path)) && paths.some((path) => isTestFile(path) && isSourceFile(path))
  );
}

async function install(input: ProjectInput, site: CheckSite, environment: Environment): Promise<Event> {
  const needed = commandsOf({ ...environment, builds: [] });
  if (needed.length === 0 || (await site.refusalFor(needed)))
    return { type: 'installed', warnings: [], isProven: false };
  const { failure, warnings, isProven } = await site.installer.installBase();
  const problem = await problemOf(site.installer, environment, failure);
  if (!problem) return { type: 'installed', warnings, isProven };
  const baseline = { install: problem, build: null, suites: [] };
  return notStarted(input, site, environment, baseline, problem, warnings);
}

async function test(
  input: ProjectInput,
  site: CheckSite,
  environment: Environment,
  base: string,
): Promise<Event> {
  const { state, folder } = input;
  const baseline = await takeBaseline(site, base);
  const failure = baseline.install ?? unstartedSuite(baseline);
  await site.installer.recordProof(!failure);
  if (failure || (await hasUnfoundSuite(state, folder.repository, base, environment)))
    return notStarted(input, site, environment, baseline, failure ?? null, []);
  await saveBaseline(folder, baseline);
  return {
    type: 'baseline_taken',
    commands: shownCommands(environment),
    suites: baseline.suites.map(summarise),
    found: state.baseline?.found ?? null,
  };
}

/** With a null failure, no test command was found. */
async function notStarted(
  input: ProjectInput,
  site: CheckSite,
  environment: Environment,
  baseline: BaselineRun,
  failure: CheckResult | null,
  warnings: string[],
): Promise<Event> {
  const { state, folder, sandbox } = input;
  await saveBaseline(folder, baseline);
  const isInstall = baseline.install !== null;
  const what = isInstall ? 'Crewline could not install the project' : "The project's suite does not start";
  const problem = failure
    ? `${what} (${oneLine(failure.command, 120)}: ${failure.note}).\n${clipOutput(failure.output.trim(), 1_000)}`.trim()
    : 'The project has test files, but no command that runs them was found.';
  const { setup, test: given } = setupOf(state);
  // Only the machine's owner can give it a toolchain, a browser or the registry, and no agent's command gets credentials.
  const maySeek =
    !setup &&
    !given &&
    failure?.status !== 'not_checked' &&
    !state.runs[SETUP_LANE] &&
    !state.brief.credentials;
  if (maySeek) {
    const checkout = folder.checkout(SETUP_LANE);
    await readyFolder(site, checkout, state.project.base);
    await sandbox.adopt(checkout.folder);
  }
  const commands = shownCommands(environment);
  const details = `${failure ? describeFailure(failure) : problem}\nThese commands were tried: ${JSON.stringify(commands)}`;
  return {
    type: 'not_started',
    isInstall,
    problem,
    details,
    maySeek,
    warnings,
    commands,
    suites: baseline.suites.map(summarise),
  };
}

async function tryFound(input: ProjectInput, base: string): Promise<Event> {
  const { folder } = input;
  let found: ProjectSetup | null;
  try {
    found = await readProjectFile(
      folder.repository,
      await folder.checkout(SETUP_LANE).captureFile(PROJECT_FILE),
    );
  } catch (error) {
    if (error instanceof BadProjectFile) return { type: 'setup_rejected', objection: error.message };
    throw error;
  }
  if (!found) return { type: 'setup_rejected', objection: null };
  const site = await checkSite(input, found);
  const trial = await trySetup(site, base);
  if ('objection' in trial) return { type: 'setup_rejected', objection: trial.objection };
  await saveBaseline(folder, trial.baseline);
  const commands = shownCommands(await site.installer.describe(base));
  return { type: 'baseline_taken', commands, suites: trial.baseline.suites.map(summarise), found };
}
