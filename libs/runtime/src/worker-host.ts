import { errorMessage, type ServiceName } from '@crewline/contracts';
import { isCompeting, wantedSteps } from '@crewline/pipeline';
import { metrics, type Logger } from '@crewline/telemetry';
import { DelayedError, Worker, type Job } from 'bullmq';
import type { Redis } from 'ioredis';
import { setTimeout as sleep } from 'node:timers/promises';
import { duplicate } from './connection.ts';
import { runExtraSlots, type Headroom } from './extra-slots.ts';
import { markFormat } from './format-mark.ts';
import { JobStore } from './job-store.ts';
import { keys } from './keys.ts';
import { observed } from './observe-step.ts';
import { shareCounts } from './observe.ts';
import { announcePresence, HEARTBEAT_MS, withdrawPresence } from './presence.ts';
import { crashesOf, Quarantine } from './quarantine.ts';
import type { Stop } from './service.ts';
import { deliverStep, Postponed, type Delivery, type StepHandler } from './step-loop.ts';
import { StepQueues, type StepPointer } from './step-queues.ts';
import { sweep } from './sweep.ts';

export interface WorkerOptions {
  queue: ServiceName;
  redis: Redis;
  concurrency: number;
  logger: Logger;
  handle: StepHandler;
  /** While this says no, the worker is not listed as live. */
  canWork?: () => Promise<boolean>;
  /** For a worker whose steps load the machine. */
  headroom?: Headroom;
}

interface ActiveStep {
  jobId: string;
  /** The key whose long step it is. */
  owner: string | null;
  cancels: number;
  controller: AbortController;
  /** A lock on it has run out, so two workers may be at it; or other attempts compete for its task. */
  isContested: boolean;
}

const POSTPONE_MS = 2_000;

/** Consumes one queue. Stopping lets the active steps finish, or aborts them once told to hurry. */
export async function hostWorker({
  queue,
  redis,
  concurrency,
  logger,
  handle,
  canWork = async () => true,
  headroom,
}: WorkerOptions): Promise<Stop> {
  await markFormat(redis);
  const store = new JobStore(redis);
  const queues = new StepQueues(redis);
  const active = new Map<string, ActiveStep>();
  const deliveries = new Map<string, Promise<unknown>>();
  let isQuarantined = false;
  // A machine that is short of memory starts a step only when it has none.
  const fitSlots = () =>
    (worker.concurrency = isQuarantined || headroom?.hasMemory() === false ? 1 : concurrency);
  const quarantine = new Quarantine((isClosed) => {
    isQuarantined = isClosed;
    fitSlots();
  });
  const observedHandle = observed(handle, logger);
  let isHurried = false;

  async function receive(step: Job<StepPointer>): Promise<void> {
    const stepId = step.id ?? '';
    // An outage of Redis outlasts locks, and a step then comes back to the worker that is still at it.
    while (deliveries.has(stepId)) await deliveries.get(stepId);
    const crashes = crashesOf(step);
    const dueAt = step.timestamp + (step.opts.delay ?? 0);
    if (crashes === 0) metrics.queueWait.observe({ queue }, Math.max(0, Date.now() - dueAt) / 1000);
    const delivery = quarantine
      .admit(step, () => deliver(step, stepId, crashes))
      .finally(() => deliveries.delete(stepId));
    deliveries.set(stepId, Promise.allSettled([delivery]));
    try {
      await delivery;
    } catch (error) {
      const { jobId } = step.data;
      if (error instanceof Postponed) {
        logger.debug({ jobId, stepId }, error.message);
        await step.moveToDelayed(Date.now() + POSTPONE_MS, step.token);
        throw new DelayedError();
      }
      logger.error(
        { jobId, stepId, err: error },
        `A step failed and will be retried: ${errorMessage(error)}`,
      );
      throw error;
    }
  }

  async function deliver(step: Job<StepPointer>, stepId: string, crashes: number): Promise<void> {
    const { jobId } = step.data;
    const controller = new AbortController();
    const watch: Delivery['watch'] = (state, wanted) => {
      const isContested = step.stalledCounter > 0 || (!!wanted && isCompeting(state, wanted.lane));
      const owner = wanted?.isLong ? state.owner : null;
      active.set(stepId, { jobId, owner, cancels: state.cancels, controller, isContested });
      if (isHurried) controller.abort();
      return controller.signal;
    };
    try {
      const delivery = { jobId, stepId, crashes, lastError: step.failedReason, watch };
      await deliverStep(store, queues, observedHandle, delivery);
    } finally {
      active.delete(stepId);
    }
  }

  async function abortIfCancelled(jobId: string): Promise<void> {
    const steps = [...active.values()].filter((step) => step.jobId === jobId);
    const cancels = steps.length > 0 && (await store.cancels(jobId));
    for (const step of steps) if (step.cancels !== cancels) step.controller.abort();
  }

  /** Losing the lock is not enough: a command that is cut short cannot be repeated, and a reply costs money. */
  async function abortIfOvertaken([stepId, { jobId, controller }]: [string, ActiveStep]): Promise<void> {
    const job = await store.load(jobId);
    if (!job || !wantedSteps(job.state).some(({ id }) => id === stepId)) controller.abort();
  }

  async function heartbeat(): Promise<void> {
    fitSlots();
    await ((await canWork()) ? announcePresence(redis, queue, active.size) : withdrawPresence(redis));
    // Pub/sub forgets what was said during an outage.
    await Promise.all([...new Set([...active.values()].map(({ jobId }) => jobId))].map(abortIfCancelled));
    await Promise.all([...active].filter(([, step]) => step.isContested).map(abortIfOvertaken));
    await sweep(redis, store, queues);
    await shareCounts(redis);
  }

  const warn = (error: unknown) => logger.warn(errorMessage(error));
  const subscriber = await duplicate(redis);
  subscriber.on('message', (_channel: string, jobId: string) => void abortIfCancelled(jobId).catch(warn));
  await subscriber.subscribe(keys.cancelChannel);

  const worker = new Worker<StepPointer>(queue, receive, {
    connection: redis,
    prefix: keys.queues,
    concurrency,
    // A killed worker's steps go on within about 12 s, and a freeze of a few seconds repeats nothing.
    lockDuration: 10_000,
    stalledInterval: 2_000,
    // The loop counts crashes itself, so that giving up is recorded in the job.
    maxStalledCount: 1_000_000,
    runRetryDelay: 1_000,
    settings: { backoffStrategy: (attempts) => Math.min(250 * 2 ** attempts, 15_000) },
  });
  worker.on('error', (error) => logger.debug({ err: error }, 'queue error'));
  worker.on('lockRenewalFailed', (stepIds) => {
    for (const [stepId, step] of active) step.isContested ||= stepIds.includes(stepId);
  });
  await worker.waitUntilReady();
  const whoHoldsAllSlots = () =>
    isQuarantined || deliveries.size < worker.concurrency || active.size < deliveries.size
      ? null
      : [...active.values()].flatMap(({ owner }) => owner ?? []);
  const stopExtraSlots = runExtraSlots({ queue, redis, queues, worker, whoHoldsAllSlots, headroom, warn });

  // One at a time, since each waits out an outage.
  let beat: Promise<unknown> | undefined;
  const startBeat = () =>
    (beat ??= heartbeat()
      .catch(warn)
      .finally(() => (beat = undefined)));
  const timer = setInterval(() => void startBeat(), HEARTBEAT_MS);
  // A full Redis does not hold up the start: it can still be read.
  await Promise.race([startBeat(), sleep(HEARTBEAT_MS)]);

  async function drain(): Promise<void> {
    // Closing ends the renewal of locks, which the extra steps need to their end.
    await Promise.all([worker.pause(), stopExtraSlots()]);
    await worker.close();
    clearInterval(timer);
    await beat;
    await Promise.all([withdrawPresence(redis), shareCounts(redis).catch(warn)]);
  }

  /** A machine that shuts down may stop Redis first. With no step in hand, nothing is lost by leaving. */
  async function idleWithoutRedis(): Promise<void> {
    while (redis.status === 'ready' || deliveries.size > 0) await sleep(200, undefined, { ref: false });
  }

  return async (hurry) => {
    hurry.addEventListener('abort', () => {
      isHurried = true;
      for (const { controller } of active.values()) controller.abort();
    });
    await Promise.race([drain(), idleWithoutRedis()]);
  };
}
