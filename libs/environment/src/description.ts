// One description of a project, which serves the coders' folders, the checks and the README.
import { DEFAULT_TIMEOUT_SECONDS, shellQuote, type ProjectSetup } from '@crewline/contracts';
import {
  ecosystems,
  openedBy,
  printRun,
  readProject,
  type ProjectShape,
  type RunPlan,
} from '@crewline/ecosystems';
import type { Repository } from '@crewline/workspace';
import { serviceLines, serviceVariables } from './services.ts';
import type { Shell } from './shell.ts';

export interface Environment extends Omit<ProjectShape, 'provisions' | 'activations' | 'beforeSetups'> {
  shell: Shell;
  /** The services' own commands, for a person who must confirm what runs. */
  serviceCommands: string[];
  timeoutSeconds: number;
  isInstallGiven: boolean;
  /** A given install may make anything out of the project's code, unless a build command is given beside it. */
  installUsesCode: boolean;
}

/** A command finds what was installed as it would after `npm run`, or in an activated environment. */
const BIN_FOLDERS = ecosystems
  .toReversed()
  .flatMap(({ binFolder }) => (binFolder ? `$PWD/${binFolder}:` : []))
  .join('');
const FIND_INSTALLED = `PATH="${BIN_FOLDERS}$PATH"`;

/** What is given wins over what the files show. */
export async function describeEnvironment(
  repository: Repository,
  treeish: string | null,
  given: ProjectSetup,
): Promise<Environment> {
  const { provisions, activations, beforeSetups, ...shown } = await readProject(repository, treeish);
  const { setup, build, test, services = [] } = given;
  const builds = build ? [build] : setup ? [] : shown.builds;
  const installs = setup ? [...beforeSetups, setup] : shown.installs;
  const run = runPlanFor(given, shown.run, { installs, builds });
  return {
    ...shown,
    installs,
    builds,
    checks: test ? [test] : shown.checks,
    run,
    howToRun: printRun(run),
    shell: shellFor(given, provisions, activations),
    serviceCommands: services.flatMap((service) =>
      typeof service === 'string' ? [] : Object.values(service),
    ),
    timeoutSeconds: given.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
    isInstallGiven: setup !== undefined,
    installUsesCode: setup !== undefined && build === undefined,
  };
}

function runPlanFor(
  { setup, build, start }: ProjectSetup,
  shown: RunPlan,
  { installs, builds }: Pick<ProjectShape, 'installs' | 'builds'>,
): RunPlan {
  if (!setup && !build && !start) return shown;
  // Given commands are written for Crewline's shell, which has .venv on its PATH. A person's has not.
  const hasVenv = installs.some((command) => !command.startsWith('(cd ') && command.includes('.venv'));
  const pasted = (command: string) =>
    hasVenv && [setup, build, start].includes(command) ? `. .venv/bin/activate && ${command}` : command;
  const page = openedBy(start);
  const pageCheck = page && `check-page ${shellQuote(page)}`;
  const aliases = shown.starts.find(({ command }) => command === start)?.aliases ?? [];
  const buildSteps = builds.map((command) => ({ command: pasted(command), kind: 'build' as const }));
  const afterCached = (command: string) => shown.setUps.find((step) => step.command === command)?.afterCached;
  return {
    setUps: [
      ...installs.map((command) => ({
        command: pasted(command),
        kind: 'cached' as const,
        afterCached: afterCached(command),
      })),
      ...buildSteps,
    ],
    starts: start
      ? [{ folder: '.', command: page ? start : pasted(start), aliases, pageCheck }]
      : shown.starts,
    reused: 'all',
  };
}

/** The shell of a person who pastes a command: it has the project's tools and variables, and none of our help. */
export function asPasted(shell: Shell): Shell {
  return { ...shell, activation: shell.activation.replace(FIND_INSTALLED, 'unset CI') };
}

export function shellFor(
  { env, start, services = [] }: ProjectSetup,
  provisions: string[] = [],
  activations: string[] = [],
): Shell {
  return {
    provisions,
    activation: [FIND_INSTALLED, ...activations].join('\n'),
    services: services.map(serviceLines).join('\n'),
    env: {
      ...serviceVariables(services),
      // check-page otherwise goes by the command that the project's files suggest.
      ...(start && { CREWLINE_PAGE_OPENING: openedBy(start) ? 'file' : 'served' }),
      ...env,
    },
  };
}

/** All that may run to make a folder ready. */
export function commandsOf({ shell, serviceCommands, relocks, installs, builds }: Environment): string[] {
  return [...shell.provisions, ...serviceCommands, ...relocks, ...installs, ...builds];
}
