// How a user says that a project is installed and tested: in a request, or in a file of the project.
import * as z from 'zod';
import { plural } from './amounts.ts';
import { boundedText } from './bounded-text.ts';
import { limits } from './limits.ts';

export const PROJECT_FILE = 'crewline.project.yaml';

/** For a check, an install or a hook, unless the user gives another. */
export const DEFAULT_TIMEOUT_SECONDS = 600;

const hasNoNul = [(text: string) => !text.includes('\0'), 'must not hold a NUL character'] as const;

export const commandSchema = boundedText(limits.commandCharacters).refine(...hasNoNul);

const value = z
  .union([z.string(), z.number(), z.boolean()], 'must be text')
  .transform(String)
  .pipe(z.string().refine(...hasNoNul));

export const variablesSchema = z.record(z.string(), value).check(({ value: variables, issues }) => {
  const names = Object.keys(variables);
  const refuse = (message: string, ...path: string[]) =>
    issues.push({ code: 'custom', message, path, input: variables });
  if (names.length > limits.variables) refuse(`holds more than the limit of ${limits.variables} variables`);
  if (Object.values(variables).join('').length > limits.variableCharacters)
    refuse(`holds more than the limit of ${plural(limits.variableCharacters, 'character')}`);
  for (const name of names.slice(0, limits.variables)) {
    if (!/^[A-Za-z_]\w{0,199}$/.test(name)) refuse('must be a name of letters, digits and _', name);
    else if (/^(PATH$|CREWLINE_)/.test(name)) refuse('is set by the sandbox', name);
  }
});

export const knownServices = ['postgres', 'redis'] as const;

const serviceSchema = z.union(
  [z.enum(knownServices), z.strictObject({ start: commandSchema, ready: commandSchema.optional() })],
  `must be ${knownServices.join(' or ')}, or have a start command and perhaps a ready command`,
);

export const projectSetupSchema = z.strictObject({
  setup: commandSchema.optional(),
  build: commandSchema.optional(),
  test: commandSchema.optional(),
  start: commandSchema.optional(),
  env: variablesSchema.optional(),
  services: z.array(serviceSchema).max(limits.services).optional(),
  timeoutSeconds: z.int().positive().max(limits.timeoutSeconds).optional(),
});
export type ProjectSetup = z.output<typeof projectSetupSchema>;
export type Service = z.output<typeof serviceSchema>;

/** Each one wins over those before it, and variables add up. */
export function mergeSetups(...setups: (ProjectSetup | null | undefined)[]): ProjectSetup {
  return setups.reduce<ProjectSetup>((merged, setup) => {
    const given = Object.entries(setup ?? {}).filter(([, field]) => field !== undefined);
    return { ...merged, ...Object.fromEntries(given), env: { ...merged.env, ...setup?.env } };
  }, {});
}

/** The names under which package managers take a registry's credentials, and addresses that hold a login. */
const CREDENTIAL =
  /^((NPM|NODE|YARN|PNPM|BUN|PIP|PYPI|UV|POETRY|CARGO|MAVEN|GRADLE|ARTIFACTORY|NEXUS|CODEARTIFACT|ORG_GRADLE)_|.*REGISTRY).*(TOKEN|PASSWORD|AUTH|IDENT|USERNAME|KEY)$/i;
const REGISTRY_ADDRESS = /^(PIP_|UV_|GOPROXY$)|REGISTRY/i;

/** A registry's credential reaches only the install, also when it was given as an ordinary variable. */
export function splitVariables(env: Record<string, string> = {}, installEnv: Record<string, string> = {}) {
  const isCredential = ([name, text]: [string, string]) =>
    CREDENTIAL.test(name) || (REGISTRY_ADDRESS.test(name) && /\/\/[^/@\s]+@/.test(text));
  const entries = Object.entries(env);
  return {
    variables: Object.fromEntries(entries.filter((entry) => !isCredential(entry))),
    credentials: { ...Object.fromEntries(entries.filter(isCredential)), ...installEnv },
  };
}
