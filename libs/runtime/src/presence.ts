import type { Fleet, ServiceName } from '@crewline/contracts';
import type { Redis } from 'ioredis';
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { keys } from './keys.ts';

type Worker = Fleet['items'][number];

export const HEARTBEAT_MS = 2_000;
export const SILENT_FOR_MS = 3 * HEARTBEAT_MS + 1_000;
const id = randomUUID();

/** Redis's clock, so that hosts need not agree on the time. */
async function now(redis: Redis): Promise<number> {
  const [seconds = 0, microseconds = 0] = await redis.time();
  return Number(seconds) * 1000 + Number(microseconds) / 1000;
}

export async function announcePresence(redis: Redis, service: ServiceName, active: number): Promise<void> {
  const worker: Worker = { service, host: hostname(), pid: process.pid, active };
  await redis.hset(keys.workers, id, JSON.stringify({ worker, seenAt: await now(redis) }));
}

export async function withdrawPresence(redis: Redis): Promise<void> {
  await redis.hdel(keys.workers, id);
}

export async function liveWorkers(redis: Redis): Promise<Worker[]> {
  const [entries, time] = await Promise.all([redis.hgetall(keys.workers), now(redis)]);
  const workers: Worker[] = [];
  for (const [field, json] of Object.entries(entries)) {
    const { worker, seenAt } = JSON.parse(json) as { worker: Worker; seenAt: number };
    if (time - seenAt < SILENT_FOR_MS) workers.push(worker);
    // A Redis that refuses writes can still be read.
    else await redis.hdel(keys.workers, field).catch(() => {});
  }
  return workers.sort((a, b) => a.service.localeCompare(b.service) || a.pid - b.pid);
}
