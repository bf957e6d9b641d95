import type { Redis } from 'ioredis';
import type { JobStore } from './job-store.ts';
import { keys } from './keys.ts';
import { script } from './script.ts';
import type { StepQueues } from './step-queues.ts';

const QUIET_MS = 8_000;
const BATCH = 50;

// Claiming a job restarts its clock, so that workers share the sweep instead of repeating it.
const claimQuietJobs = script(
  'claimQuietJobsScript',
  `
local ids = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1] - ${QUIET_MS}, 'LIMIT', 0, ${BATCH})
for _, id in ipairs(ids) do redis.call('ZADD', KEYS[1], ARGV[1], id) end
return ids
`,
);

/** Enqueues again for jobs that have work due, in case a gateway died between its commit and its enqueue. */
export async function sweep(redis: Redis, store: JobStore, queues: StepQueues): Promise<void> {
  for (const jobId of (await claimQuietJobs(redis, [keys.due], [Date.now()])) as string[]) {
    const job = await store.load(jobId);
    await (job ? queues.enqueue(job.state) : redis.zrem(keys.due, jobId));
  }
}
