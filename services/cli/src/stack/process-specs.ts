// How each process of a stack is started. Each gets a process group of its own, so that Ctrl-C reaches only
// the supervisor, which stops them in order; and each ends by itself if the supervisor is killed.
import type { ServiceName } from '@crewline/contracts';
import { spawnWithLifeline, type LocalModel, type Program } from '@crewline/programs';
import { ALREADY_READ, WITH_CONFIG, type Environment, type Settings } from '@crewline/settings';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { open, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { bundleOf } from '../bundles.ts';
import type { ProcessSpec } from './supervised.ts';

type Log = (source: string, line: string) => void;

/** A service that is started again gets the configuration that was checked, whatever the file holds by then. */
export function serviceProcess(
  name: ServiceName,
  env: Environment,
  config: Settings['config'],
  log: Log,
): ProcessSpec {
  return {
    name,
    spawn() {
      const child = spawn(process.execPath, [bundleOf(name)], {
        env: { ...env, [ALREADY_READ]: WITH_CONFIG },
        detached: true,
        stdio: ['pipe', 'pipe', 'pipe', 'ipc'],
      });
      child.stdin?.on('error', () => {}).end(JSON.stringify(config));
      return child;
    },
    ready: (child, signal) => once(child, 'message', { signal }),
    onLine: (line) => log(name, line),
  };
}

/** It listens only on a socket that this user alone can open, and shares the data folder's lock. */
export function redisProcess(
  redis: Program,
  folder: string,
  socket: string,
  lockDescriptor: number,
  log: Log,
): ProcessSpec {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const config = {
    port: '0',
    unixsocket: socket,
    unixsocketperm: '600',
    dir: folder,
    appendonly: 'yes',
    // Under `everysec` Redis answers before it has written, if the disk is busy, and a kill loses that.
    // Under `no` it always writes first, and `keepFlushed` does the syncing.
    appendfsync: 'no',
    save: '',
  };
  const args = Object.entries(config).flatMap(([name, value]) => [`--${name}`, value]);
  return {
    name: 'redis',
    spawn: () => spawnWithLifeline(redis, args, lockDescriptor),
    ready: ({ stdout }) =>
      new Promise<void>((resolve) => {
        if (stdout)
          createInterface(stdout).on('line', (line) => /ready to accept conn/i.test(line) && resolve());
      }),
    onLine: (line) => log('redis', line),
  };
}

/** Puts Redis's append-only file on the disk each second, which bounds what a power loss takes. */
export async function keepFlushed(folder: string, signal: AbortSignal): Promise<void> {
  async function flush(): Promise<void> {
    for (const name of await readdir(folder, { recursive: true })) {
      if (!name.endsWith('.aof')) continue;
      await using file = await open(join(folder, name));
      await file.datasync();
    }
  }
  // A rewrite may remove a file between the listing and the opening.
  while (!signal.aborted)
    await sleep(1_000)
      .then(flush)
      .catch(() => {});
}

/** Any account can reach its port, so it wants a key. Arguments are public, and the environment is not. */
export function localModelProcess(model: LocalModel, port: number, key: string, log: Log): ProcessSpec {
  const program = { ...model.program, env: { ...model.program.env, LLAMA_API_KEY: key } };
  return {
    name: 'llama-server',
    spawn: () => spawnWithLifeline(program, model.args(port)),
    async ready(_, signal) {
      const isUp = () =>
        fetch(`http://127.0.0.1:${port}/health`, { signal }).then(
          ({ ok }) => ok,
          () => false,
        );
      while (!(await isUp())) await sleep(250, undefined, { signal });
    },
    onLine: (line) => log('llama-server', line),
  };
}
