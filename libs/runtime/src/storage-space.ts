// When the disk or Redis counts as full.
import type { FileStore } from '@crewline/workspace';
import type { Redis } from 'ioredis';

/**
 * New work needs more than work that is under way, so that what was accepted can finish. On a small disk a share
 * of it is enough. A full Redis stops the very steps that would empty it, so its last tenth is kept for them.
 */
const NEEDS = {
  'new work': { bytes: 64 * 2 ** 20, files: 4_000, share: 0.1, redisFullness: 0.9 },
  'work under way': { bytes: 16 * 2 ** 20, files: 1_000, share: 0.025, redisFullness: 0.99 },
};

type Purpose = keyof typeof NEEDS;

export async function hasDiskSpace(store: FileStore, purpose: Purpose): Promise<boolean> {
  const space = await store.space();
  const needs = NEEDS[purpose];
  const isEnough = (unit: 'bytes' | 'files') =>
    !space || space[unit].free >= Math.min(needs[unit], needs.share * space[unit].total);
  return isEnough('bytes') && isEnough('files');
}

export async function hasRedisSpace(redis: Redis, purpose: Purpose): Promise<boolean> {
  // A hosted Redis may forbid the question.
  const info = (await Promise.all([redis.info('memory'), redis.info('persistence')]).catch(() => [])).join(
    '\n',
  );
  if (info.includes('aof_last_write_status:err')) return false;
  const amount = (name: string) => Number(new RegExp(`^${name}:(\\d+)`, 'm').exec(info)?.[1] ?? 0);
  const used = amount('used_memory') - amount('mem_not_counted_for_evict');
  return !amount('maxmemory') || used < NEEDS[purpose].redisFullness * amount('maxmemory');
}

/** What lacks space for this purpose and how to fix that, or null. */
export async function spaceProblem(
  { redis, files }: { redis: Redis; files: FileStore },
  purpose: Purpose,
): Promise<string | null> {
  const [hasDisk, hasRedis] = await Promise.all([
    hasDiskSpace(files, purpose),
    hasRedisSpace(redis, purpose),
  ]);
  if (!hasDisk) return "The data folder's disk is full. Make room, as with `crewline prune`.";
  return hasRedis ? null : 'Redis is full. Raise its maxmemory, or free its disk.';
}
