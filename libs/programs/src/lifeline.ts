import { spawn, type ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';

/** A watcher stops the program if descriptor 4, a pipe from this process, closes unannounced. */
const LIFELINE = '(read -r _ <&4 || kill $$) >/dev/null 2>&1 3>&- & exec "$@" 4<&-';

/** Starts a program in its own process group. It ends if this process is killed, and may share a file lock. */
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
