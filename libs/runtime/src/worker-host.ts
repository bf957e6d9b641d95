import { errorMessage, type ServiceName } from '@crewline/contracts';
import { isCompeting, wantedSteps } from '@crewline/pipeline';
import type { Logger } from '@crewline/telemetry';
import type { Job } from 'bullmq';
import type { Redis } from 'ioredis';
import { setTimeout as sleep } from 'node:timers/promises';
import { duplicate } from './connection.ts';
import { Consumers } from './consumers.ts';
import { announceDisk, queueOfDisk, withdrawDisk } from './disks.ts';
import type { Headroom } from './extra-slots.ts';
import { markFormat } from './format-mark.ts';
import { JobStore } from './job-store.ts';
import { keys } from './keys.ts';
import { observed } from './observe-step.ts';
import { shareCounts } from './observe.ts';
import { announcePresence, HEARTBEAT_MS, withdrawPresence } from './presence.ts';
import type { Stop } from './service.ts';
import { deliverStep, type Delivery, type StepHandler } from './step-loop.ts';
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
  /** For an executor with a bucket: it also takes the steps whose folders are on this disk. */
  disk?: string | undefined;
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

const BALANCE_MS = 200;

/** One run at a time, since each waits out an outage. */
function repeat(everyMs: number, work: () => Promise<void>, warn: (error: unknown) => void) {
  let running: Promise<void> | undefined;
  const run = () =>
    (running ??= work()
      .catch(warn)
      .finally(() => (running = undefined)));
  const timer = setInterval(() => void run(), everyMs);
  async function stop(): Promise<void> {
    clearInterval(timer);
    await running;
  }
  return { run, stop };
}

/** Consumes a service's queue. Stopping lets the active steps finish, or aborts them once told to hurry. */
export async function hostWorker({
  queue,
  redis,
  concurrency,
  logger,
  handle,
  canWork = async () => true,
  headroom,
  disk,
}: WorkerOptions): Promise<Stop> {
  await markFormat(redis);
  const store = new JobStore(redis);
  const queues = new StepQueues(redis);
  const active = new Map<string, ActiveStep>();
  const observedHandle = observed(handle, logger);
  let [isDraining, isHurried] = [false, false];

  async function deliver(step: Job<StepPointer>, crashes: number): Promise<void> {
    const stepId = step.id ?? '';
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

  const freeSlots = () => Math.max(0, concurrency - consumers.inHand);
  let announcedSlots: number | undefined;

  async function announceFreeSlots(own: string): Promise<void> {
    if (!isDraining) await announceDisk(redis, own, (announcedSlots = freeSlots()));
  }

  /** Between heartbeats, so that a free executor does not stand idle for two of them. */
  async function balance(own: string): Promise<void> {
    if (freeSlots() !== announcedSlots) await announceFreeSlots(own);
    if (freeSlots() === 0) await queues.shareBacklog(own);
  }

  async function heartbeat(): Promise<void> {
    consumers.fitSlots();
    if (disk) await announceFreeSlots(disk);
    await ((await canWork()) ? announcePresence(redis, queue, active.size) : withdrawPresence(redis));
    if (disk)
      await Promise.all([queues.shareBacklog(disk), queues.publishLoad(disk), queues.removeOldDisks()]);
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

  const consumers = new Consumers({
    names: disk ? [queue, queueOfDisk(disk)] : [queue],
    redis,
    queues,
    concurrency,
    headroom,
    logger,
    deliver,
    ownersAtWork: (inHand) =>
      active.size < inHand ? null : [...active.values()].flatMap(({ owner }) => owner ?? []),
    onLocksLost(stepIds) {
      for (const [stepId, step] of active) step.isContested ||= stepIds.includes(stepId);
    },
  });
  await consumers.start();

  const beats = repeat(HEARTBEAT_MS, heartbeat, warn);
  // A full Redis does not hold up the start: it can still be read.
  await Promise.race([beats.run(), sleep(HEARTBEAT_MS)]);
  const balancing = disk ? repeat(BALANCE_MS, () => balance(disk), warn) : null;

  async function drain(): Promise<void> {
    isDraining = true;
    await Promise.all([consumers.drain(), disk && withdrawDisk(redis, disk)]);
    await Promise.all([beats.stop(), balancing?.stop()]);
    await Promise.all([withdrawPresence(redis), shareCounts(redis).catch(warn)]);
  }

  /** A machine that shuts down may stop Redis first. With no step in hand, nothing is lost by leaving. */
  async function idleWithoutRedis(): Promise<void> {
    while (redis.status === 'ready' || consumers.inHand > 0) await sleep(200, undefined, { ref: false });
  }

  return async (hurry) => {
    hurry.addEventListener('abort', () => {
      isHurried = true;
      for (const { controller } of active.values()) controller.abort();
    });
    await Promise.race([drain(), idleWithoutRedis()]);
  };
}
