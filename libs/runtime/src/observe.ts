// What the durable loop tells the process's log, the metrics and the trace.
import type { JobState } from '@crewline/pipeline';
import { inSpan, metrics, takeCounts, traceJob, type Counts, type Logger } from '@crewline/telemetry';
import type { Redis } from 'ioredis';
import { keys } from './keys.ts';
import type { StepHandler } from './step-loop.ts';

/** The other events are logged only at the level debug. */
const NOTABLE_EVENTS = ['paused', 'run_failed', 'setback', 'verified', 'finalised', 'deleted', 'undone'];

export function observed(handle: StepHandler, logger: Logger): StepHandler {
  return async (context) => {
    const { state, step } = context;
    const { queue, kind } = step;
    const agent = state.runs[step.lane]?.agent;
    const ids = { jobId: state.id, runId: step.lane, stepId: step.id };
    const attributes = {
      'crewline.job.id': state.id,
      'crewline.run.id': step.lane,
      'crewline.step.id': step.id,
    };
    const stopTimer = metrics.stepDuration.startTimer({ queue, kind });
    try {
      const name = agent ? `${kind} ${agent}` : kind;
      const outcome = await inSpan({ jobId: state.id, name, attributes }, () => handle(context));
      const { type: event } = outcome.event;
      const ms = Math.round(stopTimer() * 1000);
      logger[NOTABLE_EVENTS.includes(event) ? 'info' : 'debug'](
        { ...ids, event, ms, status: state.ending?.status },
        'step done',
      );
      return outcome;
    } catch (error) {
      metrics.stepErrors.inc({ queue, kind });
      throw error;
    }
  };
}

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
