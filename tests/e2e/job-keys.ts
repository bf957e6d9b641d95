// What Redis's keys show of a job, where the API shows nothing.
import { until } from '@crewline/testing';
import type { Redis } from 'ioredis';
import { expect } from 'vitest';

/** Waits until the job is archived, which is when its keys get an expiry. */
export async function jobArchived(redis: Redis, { id }: { id: string }): Promise<void> {
  await until(async () => (await redis.ttl(`{crewline}:job:${id}`)) > 0);
}

/** A step of the job is put off in the executors' queue, and has used none of its attempts. */
export async function expectStepToWait(redis: Redis, job: { id: string }): Promise<void> {
  const queue = '{crewline}:queue:tool-executor';
  const stepId = await until(async () =>
    (await redis.zrange(`${queue}:delayed`, '0', '-1')).find((id) => id.startsWith(job.id)),
  );
  expect(Number(await redis.hget(`${queue}:${stepId}`, 'atm')), 'attempts made').toBe(0);
}
