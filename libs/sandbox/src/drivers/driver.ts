import type { Server } from 'node:net';
import type { Places } from '../command-environment.ts';
import type { Machine } from '../machine/machine.ts';
import type { CommandUser } from '../sandbox-user.ts';
import type { Command, Environment } from '../types.ts';

/** One command, as a driver sees it. Every path is a real path on the machine. */
export interface LaunchRequest {
  folder: string;
  cwd: string;
  /** Paths in the folder, relative to it, to keep unseen and in place. */
  hidden: string[];
  /** Set if the executor is root. */
  user: CommandUser | undefined;
  cacheFolder: string;
  tools: Command['tools'];
  /** Empty, private and deleted after the command. */
  scratchFolder: string;
  /** Where the command may leave screenshots and reports. */
  dropFolder: string;
  /** Not yet listening: the driver decides where. */
  proxy: Server;
  /** The command's variables, given where things lie from its point of view. */
  variables(places: Places): Record<string, string>;
  /** Reaches the shell through the environment, where `pkill -f` does not find the shell by it. */
  commandVariable: { CREWLINE_PRELUDE: string; CREWLINE_COMMAND: string };
}

export interface Launch {
  commandLine: string[];
  env: Environment;
  cwd: string;
}

export interface Driver {
  launch(request: LaunchRequest): Promise<Launch>;
  /** What all processes of a running command use together, where the driver can tell. */
  memoryBytes?: (pid: number) => Promise<number>;
  /** Whether it honours a request's `hidden`. */
  canHide?: true;
  /** What to do when a trial command fails. */
  remedy: string;
}

/** Throws a SetupError if the machine lacks something that the driver needs. */
export type DriverFactory = (machine: Machine) => Promise<Driver>;

const RUN_COMMAND =
  'cd -- "$1" || exit 126; eval "unset CREWLINE_PRELUDE; $CREWLINE_PRELUDE"; cd -- "$1/$2" || exit 126; shift 2; ' +
  'eval "unset CREWLINE_COMMAND; $CREWLINE_COMMAND"';

/** The end of every driver's command line. */
export function shellLine({ shell }: Machine, folder: string, cwd: string): string[] {
  return [shell, '-c', RUN_COMMAND, 'sh', folder, cwd];
}
