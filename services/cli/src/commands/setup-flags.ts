// The flags that say how a project is installed and tested.
import { knownServices, SetupError, type JobRequest, type Service } from '@crewline/contracts';
import type { Command } from 'commander';
import { repeated } from './flags.ts';

export interface SetupFlags {
  setup?: string;
  build?: string;
  test?: string;
  env?: string[];
  installEnv?: string[];
  service?: string[];
  timeout?: string;
}

export function withSetupFlags(command: Command): Command {
  return command
    .option('--setup <command>', "installs the project's dependencies (default: found from its files)")
    .option('--build <command>', 'makes what its tests need out of its code')
    .option('--test <command>', "runs the project's whole suite")
    .option('--env <name[=value]>', "a variable for the project's commands (repeatable)", repeated)
    .option('--install-env <name[=value]>', 'a credential that only the install gets (repeatable)', repeated)
    .option('--service <postgres|redis|command>', 'runs beside every command (repeatable)', repeated)
    .option('--timeout <seconds>', 'for each install, build and check (default: 600)');
}

export function setupFrom({
  setup,
  build,
  test,
  env,
  installEnv,
  service,
  timeout,
}: SetupFlags): Partial<JobRequest> {
  const asService = (text: string): Service => knownServices.find((name) => name === text) ?? { start: text };
  return {
    setup,
    build,
    test,
    env: env && variablesFrom(env),
    installEnv: installEnv && variablesFrom(installEnv),
    services: service?.map(asService),
    timeoutSeconds: timeout === undefined ? undefined : Number(timeout),
  };
}

/** A name alone takes its value from this command's environment, which keeps it out of the shell's history. */
function variablesFrom(written: string[]): Record<string, string> {
  return Object.fromEntries(
    written.map((text) => {
      const [name = '', ...rest] = text.split('=');
      const value = rest.length > 0 ? rest.join('=') : process.env[name];
      if (value === undefined)
        throw new SetupError(`The variable ${name} is not set here. Export it, or give ${name}=VALUE.`);
      return [name, value];
    }),
  );
}
