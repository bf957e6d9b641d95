// With a bucket, each executor's disk has a queue of its own, for the steps whose folders are on it.
import type { Redis } from 'ioredis';
import { keys } from './keys.ts';

/** As long as a step's lock, so that a freeze which repeats no step moves none either. */
const LIVE_MS = 10_000;
const FORGOTTEN_AFTER_MS = 7 * 86_400_000;

export const queueOfDisk = (disk: string) => `tool-executor-${disk}`;

export async function announceDisk(redis: Redis, disk: string, freeSlots: number): Promise<void> {
  await Promise.all([
    redis.set(keys.disk(disk), freeSlots, 'PX', LIVE_MS),
    redis.zadd(keys.disks, Date.now(), disk),
  ]);
}

export async function withdrawDisk(redis: Redis, disk: string): Promise<void> {
  await redis.del(keys.disk(disk));
}

export async function isDiskLive(redis: Redis, disk: string): Promise<boolean> {
  return (await redis.exists(keys.disk(disk))) === 1;
}

export async function isDiskKnown(redis: Redis, disk: string): Promise<boolean> {
  return (await redis.zscore(keys.disks, disk)) !== null;
}

/** In the order of their ids. */
export async function liveDisks(redis: Redis): Promise<{ disk: string; freeSlots: number }[]> {
  // The margin is for hosts that do not agree on the time.
  const recent = (await redis.zrangebyscore(keys.disks, Date.now() - 3_600_000, '+inf')).sort();
  const slots = recent.length > 0 ? await redis.mget(recent.map(keys.disk)) : [];
  return recent.flatMap((disk, at) => (slots[at] ? { disk, freeSlots: Number(slots[at]) } : []));
}

/** Returns the disks that this caller has taken off the list. */
export async function forgetOldDisks(redis: Redis): Promise<string[]> {
  const old = await redis.zrangebyscore(keys.disks, '-inf', Date.now() - FORGOTTEN_AFTER_MS);
  if (old.length > 0) await redis.zrem(keys.disks, old);
  return old;
}
