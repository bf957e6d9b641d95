// The durable loop. Every step of every service goes through `deliverStep`.
import {
  advanceStep,
  dueSteps,
  endStep,
  wantedSteps,
  type JobState,
  type ProgressEvent,
  type Step,
  type StepOutcome,
  type StoredNews,
} from '@crewline/pipeline';
import type { JobStore, StoredJob } from './job-store.ts';
import type { StepQueues } from './step-queues.ts';

export interface StepContext {
  state: JobState;
  step: Step;
  /** Fires when the job is cancelled, another worker has finished the step, or this one must stop. */
  signal: AbortSignal;
  /** Commits a part of the step. False means that the step must start nothing more. */
  advance: (event: ProgressEvent, stored?: StoredNews) => Promise<boolean>;
  /** Fresh state, or null if the step has been done elsewhere meanwhile or its job is gone. */
  reload: () => Promise<JobState | null>;
}

/** Does a step's work. It throws only for an infrastructure failure, which is retried. */
export type StepHandler = (context: StepContext) => Promise<StepOutcome>;

/** Thrown by a handler that lacks something, such as disk space. The step comes again, and counts no crash. */
export class Postponed extends Error {}

export interface Delivery {
  jobId: string;
  stepId: string;
  /** How often this step has thrown or lost its worker, and the last error. */
  crashes: number;
  lastError: string | undefined;
  /** Returns a signal that fires once the job's `cancels` differs from this state's, or a step with rivals is not wanted any more. */
  watch: (state: JobState, step: Step | undefined) => AbortSignal;
}

const MAX_CRASHES = 8;

export async function deliverStep(
  store: JobStore,
  queues: StepQueues,
  handle: StepHandler,
  delivery: Delivery,
) {
  const { jobId, stepId } = delivery;

  // 1. Load the state. A step whose job is gone is just acknowledged.
  const loaded = await store.load(jobId);
  if (!loaded) return;
  let job: StoredJob = loaded;
  const stepIn = (state: JobState) => wantedSteps(state).find(({ id }) => id === stepId);
  const step = stepIn(job.state);
  const signal = delivery.watch(job.state, step);

  async function advance(event: ProgressEvent, stored?: StoredNews): Promise<boolean> {
    const updated = await store.update(job, (state, now) => advanceStep(state, stepId, event, now, stored));
    job = updated?.job ?? job;
    return updated?.changed ?? false;
  }

  async function reload(): Promise<JobState | null> {
    const fresh = await store.refresh(job);
    job = fresh ?? job;
    return fresh && stepIn(fresh.state) ? fresh.state : null;
  }

  async function work(wanted: Step): Promise<StepOutcome> {
    if (delivery.crashes >= MAX_CRASHES) {
      const cause = delivery.lastError ?? 'its worker died each time';
      const message = `The ${wanted.kind} step failed ${MAX_CRASHES} times: ${cause}`;
      return { event: { type: 'crashed', message } };
    }
    if (job.state.queueRank !== null) await advance({ type: 'taken_up' });
    if (!dueSteps(job.state).some(({ id }) => id === stepId)) return { event: { type: 'yielded' } };
    try {
      return await handle({ state: job.state, step: wanted, signal, advance, reload });
    } catch (error) {
      if (signal.aborted) return { event: { type: 'yielded' } };
      throw error;
    }
  }

  // 2. If the step is not committed yet, do its work and commit it.
  if (step) {
    const outcome = await work(step);
    job = (await store.update(job, (state, now) => endStep(state, stepId, outcome, now)))?.job ?? job;
  }

  // 3. Always enqueue what the state now calls for: the first delivery may have died just before this.
  await queues.enqueue(job.state);

  // 4. Returning acknowledges the step.
}
