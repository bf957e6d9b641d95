import { SetupError } from '@crewline/contracts';
import { dirname, resolve } from 'node:path';
import type * as z from 'zod';
import { readConfig } from './config-file.ts';
import type { Config } from './config-schema.ts';
import type { Environment } from './env-file.ts';
import { ALREADY_READ, readEnvironment, WITH_CONFIG } from './environment.ts';
import { variablesSchema } from './variables.ts';

export type Settings = z.infer<typeof variablesSchema> & {
  config: Config;
  /** Where the configuration's relative paths start. */
  configFolder: string;
  environment: Environment;
};

/** Throws a SetupError that names the setting, and never its value, which may be a secret. */
export function loadSettings(environment: Environment = readEnvironment()): Settings {
  const parsed = variablesSchema.safeParse({
    ...environment,
    REDIS_URL: environment.CREWLINE_REDIS_URL ?? environment.REDIS_URL,
  });
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw new SetupError(
      `${String(issue?.path[0])} ${issue?.message}. Fix it in the environment or in .env.`,
    );
  }
  const named = environment.CREWLINE_CONFIG;
  return {
    ...parsed.data,
    config: readConfig(environment[ALREADY_READ] === WITH_CONFIG ? 0 : named),
    configFolder: resolve(dirname(named ?? '')),
    environment,
  };
}
