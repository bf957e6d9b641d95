// One description of a project, which serves the coders' folders, the checks and the README.
import { DEFAULT_TIMEOUT_SECONDS, type ProjectSetup } from '@crewline/contracts';
import { ecosystems, openedBy, readProject, type ProjectShape } from '@crewline/ecosystems';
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

/** What is given wins over what the files show. */
export async function describeEnvironment(
  repository: Repository,
  treeish: string | null,
  given: ProjectSetup,
): Promise<Environment> {
  const { provisions, activations, beforeSetups, ...shown } = await readProject(repository, treeish);
  const { setup, build, test, start, services = [] } = given;
  const builds = build ? [build] : setup ? [] : shown.builds;
  const installs = setup ? [...beforeSetups, setup] : shown.installs;
  return {
    ...shown,
    installs,
    builds,
    checks: test ? [test] : shown.checks,
    howToRun: start ? [...installs, ...builds, start] : shown.howToRun,
    shell: shellFor(given, provisions, activations),
    serviceCommands: services.flatMap((service) =>
      typeof service === 'string' ? [] : Object.values(service),
    ),
    timeoutSeconds: given.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
    isInstallGiven: setup !== undefined,
    installUsesCode: setup !== undefined && build === undefined,
  };
}

export function shellFor(
  { env, start, services = [] }: ProjectSetup,
  provisions: string[] = [],
  activations: string[] = [],
): Shell {
  return {
    provisions,
    activation: [`PATH="${BIN_FOLDERS}$PATH"`, ...activations].join('\n'),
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
