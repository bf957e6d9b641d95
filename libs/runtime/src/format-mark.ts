import { SetupError, STORED_FORMAT } from '@crewline/contracts';
import type { Redis } from 'ioredis';
import { setTimeout as sleep } from 'node:timers/promises';
import { keys } from './keys.ts';
import { HEARTBEAT_MS, liveWorkers, SILENT_FOR_MS } from './presence.ts';

/**
 * Raises Redis's mark to this release's format, so that no older release starts on it. One that is already
 * running never looks at the mark again, so the mark is not raised while any is at work.
 */
export async function markFormat(redis: Redis): Promise<void> {
  // A service that was killed still seems at work for a few seconds.
  for (const deadline = Date.now() + SILENT_FOR_MS + HEARTBEAT_MS; ; await sleep(200)) {
    // A service of this format raises the mark before it is listed, so the list is read first.
    const workers = await liveWorkers(redis);
    const format = Number(await redis.get(keys.format));
    if (format >= STORED_FORMAT) return;
    if (format === 0 || workers.length === 0) break;
    if (Date.now() < deadline) continue;
    const names = [...new Set(workers.map(({ service }) => service))].join(', ');
    throw new SetupError(
      `An older Crewline, of format ${format}, is still at work on this Redis (${names}). Stop all of its services, then start this one, which writes format ${STORED_FORMAT}.`,
    );
  }
  // A full Redis does not hold up the start: it can still be read, and a worker's connection sends this until it is taken.
  await Promise.race([
    redis.set(keys.format, STORED_FORMAT).catch(() => {}),
    sleep(HEARTBEAT_MS, undefined, { ref: false }),
  ]);
}
