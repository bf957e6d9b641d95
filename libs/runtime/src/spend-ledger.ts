// What each key has spent on each day. It outlasts the jobs.
import type { Spend } from '@crewline/contracts';
import { totalUsage, type JobState } from '@crewline/pipeline';
import type { Redis } from 'ioredis';
import type { Write } from './commit.ts';
import { keys } from './keys.ts';

export const SPEND_DAYS = 366;
const DAY_MS = 86_400_000;

const dayOf = (time: number) => new Date(time).toISOString().slice(0, 10);

export function spendWrites(before: JobState | undefined, after: JobState, now: number): Write[] {
  if (!before) return [];
  const [earlier, usage] = [totalUsage(before), totalUsage(after)];
  if (usage.requests === earlier.requests) return [];
  const key = keys.spend(dayOf(now));
  return [
    ['HINCRBYFLOAT', key, `tokens ${after.owner}`, usage.totalTokens - earlier.totalTokens],
    ['HINCRBYFLOAT', key, `usd ${after.owner}`, (usage.costUsd ?? 0) - (earlier.costUsd ?? 0)],
    ['PEXPIRE', key, SPEND_DAYS * DAY_MS],
  ];
}

/** Newest first. */
export async function readSpend(redis: Redis, days: number): Promise<Spend['items']> {
  const ofDay = async (day: string) => {
    const sums = await redis.hgetall(keys.spend(day));
    const owners = Object.keys(sums).flatMap((field) => /^tokens (.*)/.exec(field)?.[1] ?? []);
    return owners.sort().map((key) => ({
      day,
      key,
      tokens: Number(sums[`tokens ${key}`]),
      costUsd: Number(sums[`usd ${key}`]),
    }));
  };
  const wanted = Array.from({ length: days }, (_, ago) => dayOf(Date.now() - ago * DAY_MS));
  return (await Promise.all(wanted.map(ofDay))).flat();
}
