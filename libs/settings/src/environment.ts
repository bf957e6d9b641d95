// Where settings come from, and what each source may supply. docs/settings.md states the rule.
import { SetupError } from '@crewline/contracts';
import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { refuseRiskyConfig, refuseRiskyVariables } from './cloned-files.ts';
import { CONFIG_FILE, readConfig } from './config-file.ts';
import { variablesNamedBy } from './config-variables.ts';
import { readEnvFile, userFilePath, withoutBlanks, type Environment } from './env-file.ts';
import { FROM_FILES, recordFiles } from './file-stamp.ts';
import { dropMismatchedKeys, originOf, type Layers, type Remark, type Source } from './layers.ts';
import { nearMisses } from './near-misses.ts';
import { DATA_FOLDER } from './variables.ts';

export interface Sources {
  environment: Environment;
  /** For each variable in force, `the environment` or the path of its file. */
  origins: Record<string, string>;
  remarks: Remark[];
}

/** Marks an environment as complete, so that a process which is given it reads no file of variables again. */
export const ALREADY_READ = 'CREWLINE_SETTINGS_READ';

/** As that mark's value, it says that the configuration has been read too, and comes on standard input. */
export const WITH_CONFIG = 'with-config';

export const THE_ENVIRONMENT = 'the environment';

const OURS = /^(OPENAI|CREWLINE)_/;
/** In a file that names no bucket, these are the app's. */
const OF_THE_BUCKET = /^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|REGION|ENDPOINT_URL)$/;
/** These would steer Crewline's own processes, so not even crewline.yaml can ask a folder's `.env` for them. */
const STEERS_A_PROCESS =
  /^(NODE_|LD_|DYLD_|OPENSSL_|SSL_|OTEL_|GIT_(CONFIG|SSH|EXEC|DIR)|XDG_|NPM_CONFIG_|PIP_|PYTHON)|_PROXY$|^(PATH|HOME|SHELL|TMPDIR|ENV|BASH_ENV|REDIS_URL)$/i;

/** The variables in force. A remark that does not stop the command goes to standard error. */
export function readEnvironment(variables: NodeJS.ProcessEnv = process.env): Environment {
  const { environment, remarks } = readSources(variables);
  const stop = remarks.find(({ stops }) => stops);
  if (stop) throw new SetupError(stop.text);
  for (const { text } of remarks) console.error(text);
  return environment;
}

export function readSources(variables: NodeJS.ProcessEnv = process.env): Sources {
  const shell = { name: THE_ENVIRONMENT, values: withoutBlanks(variables) };
  if (shell.values[ALREADY_READ]) return { environment: shell.values, origins: {}, remarks: [] };
  const namedFile = shell.values.CREWLINE_ENV_FILE;
  const written = { shell, project: readProjectFile(namedFile), user: readUserFile(variables) };

  const configOrigin = originOf(written, 'CREWLINE_CONFIG');
  const configPath = configOrigin?.values.CREWLINE_CONFIG;
  const config = readConfig(configPath);
  const referred = variablesNamedBy(config);
  const isTaken = (name: string) =>
    !!namedFile ||
    OURS.test(name) ||
    (!!written.project.values.CREWLINE_STORE_URL && OF_THE_BUCKET.test(name)) ||
    (referred.includes(name) && !STEERS_A_PROCESS.test(name));
  const taken = Object.entries(written.project.values).filter(([name]) => isTaken(name));
  const { layers, remarks } = dropMismatchedKeys(
    { ...written, project: { ...written.project, values: Object.fromEntries(taken) } },
    { config, path: configPath ?? CONFIG_FILE, isUsers: configOrigin === written.user },
  );

  const environment = { ...layers.user.values, ...layers.project.values, ...shell.values };
  const fromProject = Object.entries(layers.project.values).filter(([name]) => !(name in shell.values));
  if (!namedFile) refuseRiskyVariables(layers.project.name, Object.fromEntries(fromProject));
  if (!configPath) refuseRiskyConfig(CONFIG_FILE, config);
  const paths = [written.project.name, written.user.name, configPath ?? CONFIG_FILE].map((path) =>
    resolve(path),
  );
  const fromFiles = Object.keys(environment).filter((name) => !(name in shell.values));
  return {
    environment: { ...environment, [ALREADY_READ]: 'true', [FROM_FILES]: recordFiles(paths, fromFiles) },
    origins: Object.fromEntries(
      Object.keys(environment).map((name) => [name, (originOf(layers, name) ?? shell).name]),
    ),
    remarks: [...remarks, ...nearMisses(written, layers, referred), ...ignoredRedisUrl(written, environment)],
  };
}

function readProjectFile(named: string | undefined): Source {
  const name = named ?? '.env';
  // Python users often have a virtual environment of that name.
  const isFolder = !named && statSync(name, { throwIfNoEntry: false })?.isDirectory();
  const values = isFolder ? null : readEnvFile(name);
  if (!values && named) throw new SetupError(`CREWLINE_ENV_FILE names ${named}, which does not exist.`);
  return { name, values: values ?? {} };
}

function readUserFile(variables: NodeJS.ProcessEnv): Source {
  const name = userFilePath(variables);
  // A service's account may have a home that it cannot enter.
  const values = (existsSync(name) && readEnvFile(name)) || {};
  // Counted from the current folder, this would make any project's file the user's own.
  if (values.CREWLINE_CONFIG) values.CREWLINE_CONFIG = resolve(dirname(name), values.CREWLINE_CONFIG);
  return { name, values };
}

function ignoredRedisUrl({ project }: Layers, environment: Environment): Remark[] {
  const { REDIS_URL, CREWLINE_REDIS_URL, CREWLINE_URL, CREWLINE_DATA_DIR = DATA_FOLDER } = environment;
  if (!project.values.REDIS_URL || REDIS_URL || CREWLINE_REDIS_URL || CREWLINE_URL) return [];
  const holds = (name: string) => existsSync(join(CREWLINE_DATA_DIR, name));
  const stops = holds('jobs') && !holds('redis');
  const advice = stops
    ? `But the jobs in ${CREWLINE_DATA_DIR} were kept in an outside Redis. Name it as CREWLINE_REDIS_URL.`
    : "If Crewline's jobs are in that Redis, name it as CREWLINE_REDIS_URL.";
  return [{ text: `REDIS_URL in ${project.name} is left to the app in this folder. ${advice}`, stops }];
}
