import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import type { Socket } from 'node:net';

/** A watcher stops the program if descriptor 4, a pipe from this process, closes unannounced. */
const LIFELINE = '(read -r _ <&4 || kill $$) >/dev/null 2>&1 3>&- & exec "$@" 4<&-';

/** For a server such as Redis. It gets SIGTERM if this process is killed, and may share a file lock. */
export function spawnWithLifeline(
  { path, env, cwd }: { path: string; env: Record<string, string | undefined>; cwd?: string },
  args: string[],
  lockDescriptor?: number,
): ChildProcess {
  const child = spawn('/bin/sh', ['-c', LIFELINE, 'sh', path, ...args], {
    env: { PATH: process.env.PATH, LC_ALL: 'C', ...env },
    cwd,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', lockDescriptor ?? 'ignore', 'pipe'],
  });
  const lifeline = (child.stdio[4] as Socket).on('error', () => {}).resume();
  return child.on('exit', () => lifeline.end('\n'));
}

/** A watcher kills the whole process group when descriptor 3, a pipe from this process, closes. */
const GROUP_LIFELINE = '( (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & ); exec "$@" 3<&-';

type Stdio = 'ignore' | 'pipe' | number;

/**
 * For a project's commands, which get no chance to shut down. All that the command starts is killed when this
 * process dies, or destroys the child's `stdio[3]`.
 */
export function spawnProcessGroup(
  commandLine: string[],
  { stdio, ...options }: Pick<SpawnOptions, 'env' | 'cwd'> & { stdio: [Stdio, Stdio, Stdio] },
): ChildProcess {
  return spawn('/bin/sh', ['-c', GROUP_LIFELINE, 'sh', ...commandLine], {
    ...options,
    detached: true,
    stdio: [...stdio, 'pipe'],
  });
}
