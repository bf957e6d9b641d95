// What a commit tells the metrics and the trace, and the counts that the fleet shares.
import type { JobState } from '@crewline/pipeline';
import { metrics, takeCounts, traceJob, type Counts } from '@crewline/telemetry';
import type { Redis } from 'ioredis';
import { keys } from './keys.ts';

export function observeCommit(before: JobState | undefined, after: JobState): void {
  const { id, createdAt, pause, ending } = after;
  if (pause && !before?.pause) metrics.pauses.inc({ reason: pause.code });
  if (after.kind === 'conversation' && !before)
    traceJob(id, 'conversation', createdAt, { attributes: { 'gen_ai.conversation.id': id } });
  if (after.kind !== 'build' || !ending || !before || before.ending) return;
  const { brief, verification } = after;
  const reason = ending.reason?.code;
  metrics.jobOutcomes.inc({
    status: ending.status,
    verification: verification.status,
    reason: reason ?? 'none',
  });
  traceJob(id, `invoke_workflow ${brief.pipeline.name}`, createdAt, {
    attributes: {
      'gen_ai.operation.name': 'invoke_workflow',
      'gen_ai.workflow.name': brief.pipeline.name,
      'crewline.job.id': id,
      'crewline.job.status': ending.status,
    },
    error: reason,
  });
}

/** Adds this process's counts to the fleet's, which outlive it. */
export async function shareCounts(redis: Redis): Promise<void> {
  const counts = Object.entries(await takeCounts());
  await Promise.all(counts.map(([series, amount]) => redis.hincrbyfloat(keys.metrics, series, amount)));
}

export async function fleetCounts(redis: Redis): Promise<Counts> {
  const stored = Object.entries(await redis.hgetall(keys.metrics));
  return Object.fromEntries(stored.map(([series, amount]) => [series, Number(amount)]));
}
