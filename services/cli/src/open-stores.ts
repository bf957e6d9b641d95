import { SetupError } from '@crewline/contracts';
import { ensureProgram } from '@crewline/programs';
import type * as Runtime from '@crewline/runtime';
import type { Settings } from '@crewline/settings';
import { openStore } from '@crewline/workspace';
import { join } from 'node:path';
import {
  lockDataFolder,
  makeSocketFolder,
  prepareDataFolder,
  redisSocket,
  removeSocketFolder,
  socketFolder,
} from './stack/data-folder.ts';
import { redisProcess } from './stack/process-specs.ts';
import { Supervised } from './stack/supervised.ts';
import { note } from './terminal/output.ts';

/** Works on Redis and the store themselves, for when no gateway can start on them. */
export async function withStores<Result>(
  settings: Settings,
  use: (pairing: Runtime.Pairing, runtime: typeof Runtime) => Promise<Result>,
): Promise<Result> {
  const { REDIS_URL: url, CREWLINE_DATA_DIR: dataFolder } = settings;
  // Most commands never need Redis's client, which is slow to load.
  const runtime = await import('@crewline/runtime');
  async function useAt(redisUrl: string): Promise<Result> {
    const files = await openStore(settings);
    const redis = await runtime.connectRedis(redisUrl, false, { warn: note });
    const pairing = new runtime.Pairing(redis, files);
    return use(pairing, runtime).finally(() => redis.disconnect());
  }
  prepareDataFolder(dataFolder);
  return url ? useAt(url) : withOwnRedis(dataFolder, useAt);
}

/** The Redis of the stack that runs on this folder, or else one that is started for the purpose. */
async function withOwnRedis<Result>(dataFolder: string, use: (url: string) => Promise<Result>) {
  using lock = await lockDataFolder(dataFolder);
  if (!lock) {
    const sockets = socketFolder(dataFolder);
    if (!sockets) throw new SetupError(`A stack is starting or stopping on ${dataFolder}. Try again.`);
    return await use(redisSocket(sockets));
  }
  const program = await ensureProgram('redis', { onProgress: note });
  const socket = redisSocket(makeSocketFolder(dataFolder));
  const spec = redisProcess(program, join(dataFolder, 'redis'), socket, lock.descriptor, () => {});
  const redis = new Supervised(spec, note);
  try {
    await redis.start();
    return await use(socket);
  } finally {
    await redis.stop();
    removeSocketFolder(dataFolder);
  }
}
