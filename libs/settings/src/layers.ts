// The three sources of variables, and how a key stays with the address that it was written for.
import type { Config } from './config-schema.ts';
import { keyNamesIn, variablesNamedBy } from './config-variables.ts';
import type { Environment } from './env-file.ts';
import { baseUrl, OPENAI_URL } from './values.ts';
import { agentModelNames } from './variables.ts';

export interface Source {
  /** `the environment`, or a file's path. */
  name: string;
  values: Environment;
}

export type Layers = Record<'shell' | 'project' | 'user', Source>;

/** What the user should hear about the settings. */
export interface Remark {
  text: string;
  stops: boolean;
}

interface ConfigFile {
  config: Config;
  path: string;
  /** The per-user file names it. Any other is some project's. */
  isUsers: boolean;
}

/** The first wins. */
export const inOrder = ({ shell, project, user }: Layers) => [shell, project, user];

export function originOf(layers: Layers, name: string): Source | undefined {
  return inOrder(layers).find(({ values }) => name in values);
}

const isSameAddress = (...urls: [string, string | undefined]) =>
  new Set(urls.map((url) => baseUrl.safeParse(url).data ?? url)).size === 1;

/** Leaves out whatever would pair a key of the user's file with a project's address, or the reverse. */
export function dropMismatchedKeys(given: Layers, { config, path, isUsers }: ConfigFile) {
  const layers = structuredClone(given);
  const { shell, project, user } = layers;
  const remarks: Remark[] = [];
  function leaveOut(source: Source, names: string[], reason: string): void {
    const lost = [...new Set(names)].filter((name) => name in source.values && !(name in shell.values));
    for (const name of lost) delete source.values[name];
    if (lost.length > 0)
      remarks.push({ text: `Not using ${lost.join(', ')} from ${source.name}: ${reason}.`, stops: false });
  }

  const usersEndpoint = ['OPENAI_BASE_URL', 'OPENAI_API_KEY', ...keyNamesIn(config)];
  const usersUrl = user.values.OPENAI_BASE_URL ?? (isUsers ? config.defaults.baseUrl : undefined);
  const projectsUrl = project.values.OPENAI_BASE_URL ?? (isUsers ? undefined : config.defaults.baseUrl);
  const { OPENAI_API_KEY: projectsKey, OPENAI_MODEL: projectsModel } = project.values;
  const usersModels =
    projectsModel || (config.defaults.model && !isUsers) ? ['OPENAI_MODEL', ...agentModelNames] : [];
  const hasOwnKey = !!projectsKey && projectsKey !== user.values.OPENAI_API_KEY;
  if (projectsUrl && !shell.values.OPENAI_BASE_URL) {
    const file = project.values.OPENAI_BASE_URL ? project.name : path;
    if (hasOwnKey || !isSameAddress(projectsUrl, usersUrl ?? OPENAI_URL))
      leaveOut(user, [...usersEndpoint, ...usersModels], `${file} names a model endpoint of its own`);
  } else if (hasOwnKey && projectsModel) {
    leaveOut(user, [...usersEndpoint, ...usersModels], `${project.name} names a key and a model of its own`);
  } else if (hasOwnKey && usersEndpoint.some((name) => name in user.values)) {
    const reason = `it comes with no OPENAI_MODEL or OPENAI_BASE_URL, so the settings in ${user.name} are used`;
    leaveOut(project, ['OPENAI_API_KEY'], reason);
  }

  const gateway = shell.values.CREWLINE_URL ? undefined : project.values.CREWLINE_URL;
  if (gateway && !isSameAddress(gateway, user.values.CREWLINE_URL))
    leaveOut(user, ['CREWLINE_ACCESS_KEY'], `${project.name} names a gateway of its own`);
  if (!isUsers) {
    const asked = variablesNamedBy(config).filter((name) => !(name in project.values));
    leaveOut(user, asked, `${path} may ask for that only if your file names it as CREWLINE_CONFIG`);
  }
  return { layers, remarks };
}
