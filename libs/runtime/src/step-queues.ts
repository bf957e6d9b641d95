import { serviceNames, type Fleet } from '@crewline/contracts';
import { dueSteps, type JobState, type Step } from '@crewline/pipeline';
import { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { forgetOldDisks, isDiskKnown, isDiskLive, liveDisks, queueOfDisk } from './disks.ts';
import { inQueue, noteWaiting, placeInQueue, priorityFor } from './fair-order.ts';
import { keys } from './keys.ts';
import { HEARTBEAT_MS } from './presence.ts';

/** A step carries only this pointer; its BullMQ id says which step it is. */
export interface StepPointer {
  jobId: string;
  /** How often its worker has died with no other step at work. */
  deathsAlone?: number;
  /** No other disk can take it. */
  isPinned?: boolean;
}

const EXECUTORS = 'tool-executor';
/** How long a step waits for the disk that has its folder, while another has free slots. */
const HOME_WAIT_MS = 1_000;
const COUNTED_STEPS = 200;

export class StepQueues {
  readonly #queues = new Map<string, Queue<StepPointer>>();

  constructor(private readonly redis: Redis) {}

  /** Enqueues what the state calls for. A step that is already in its queue is left as it is. */
  async enqueue(state: JobState): Promise<void> {
    await Promise.all(dueSteps(state).map((step) => this.#add(state, step)));
  }

  async #add(state: JobState, wanted: Step): Promise<void> {
    const step = wanted.home ? { ...wanted, queue: await this.#route(wanted.id, wanted.home) } : wanted;
    const { id, kind, queue, notBefore, isLong, home } = step;
    const priority = await priorityFor(this.redis, state, step);
    if (priority === null) return;
    const options = { jobId: id, priority, delay: Math.max(0, notBefore - Date.now()) };
    await this.#queue(queue).add(
      kind,
      { jobId: state.id, ...(home?.isPinned && { isPinned: true }) },
      options,
    );
    if (isLong) await noteWaiting(this.redis, state.owner, step, priority);
  }

  /** A step goes to the disk that has its folder, and to any executor once that one is gone. */
  async #route(stepId: string, { disk, isPinned }: NonNullable<Step['home']>): Promise<string> {
    const own = queueOfDisk(disk);
    const [isThere, isShared] = await Promise.all([
      (isPinned ? isDiskKnown : isDiskLive)(this.redis, disk),
      this.isShared(stepId),
    ]);
    if (isThere && !isShared) return own;
    // It cannot be removed while a worker there is still at it.
    return (await this.#queue(own).remove(stepId)) ? EXECUTORS : own;
  }

  /** Whether the step is in the queue that all executors take from. */
  async isShared(stepId: string): Promise<boolean> {
    return (await this.redis.exists(inQueue(EXECUTORS, stepId))) === 1;
  }

  /** Hands steps that wait for this disk to the executors that have free slots. */
  async shareBacklog(disk: string): Promise<void> {
    const others = (await liveDisks(this.redis)).filter((other) => other.disk !== disk);
    const free = others.reduce((sum, { freeSlots }) => sum + freeSlots, 0);
    if (free === 0) return;
    const own = this.#queue(queueOfDisk(disk));
    for (const { id = '', name, data, timestamp, priority } of await own.getPrioritized(0, free - 1))
      if (!data.isPinned && Date.now() - timestamp > HOME_WAIT_MS && (await own.remove(id)))
        await this.#queue(EXECUTORS).add(name, data, { jobId: id, priority });
  }

  async publishLoad(disk: string): Promise<void> {
    const ids = await this.#queue(queueOfDisk(disk)).getRanges(['active', 'prioritized'], 0, COUNTED_STEPS);
    const now = Date.now();
    if (ids.length > 0) await this.redis.zadd(keys.diskSteps, ...ids.flatMap((id) => [now, id]));
    await this.redis.zremrangebyscore(keys.diskSteps, '-inf', now - 1.5 * HEARTBEAT_MS);
  }

  async removeOldDisks(): Promise<void> {
    for (const disk of await forgetOldDisks(this.redis))
      await this.#queue(queueOfDisk(disk)).obliterate({ force: true });
  }

  /** Makes a waiting step the next that any worker takes. */
  async putFirst(queue: string, stepId: string): Promise<void> {
    const step = await this.#queue(queue).getJob(stepId);
    await step?.changePriority({ priority: 0, lifo: true });
  }

  /** From 1. Null if the step does not wait for a worker. */
  async placeOf(step: Step): Promise<number | null> {
    const atHome =
      step.home && (await placeInQueue(this.redis, { ...step, queue: queueOfDisk(step.home.disk) }));
    return atHome ?? placeInQueue(this.redis, step);
  }

  async depths(): Promise<Fleet['queues']> {
    const ofDisks = (await liveDisks(this.redis)).map(({ disk }) => queueOfDisk(disk));
    const entries = serviceNames.map(async (name) => {
      const all = await Promise.all(
        [name, ...(name === EXECUTORS ? ofDisks : [])].map((queue) =>
          this.#queue(queue).getJobCounts('waiting', 'prioritized', 'active', 'delayed'),
        ),
      );
      const sum = (state: string) => all.reduce((total, counts) => total + (counts[state] ?? 0), 0);
      const waiting = sum('waiting') + sum('prioritized');
      return [name, { waiting, active: sum('active'), delayed: sum('delayed') }] as const;
    });
    return Object.fromEntries(await Promise.all(entries));
  }

  #queue(name: string): Queue<StepPointer> {
    const known = this.#queues.get(name);
    if (known) return known;
    const queue = new Queue<StepPointer>(name, {
      connection: this.redis,
      prefix: keys.queues,
      // BullMQ keeps what these calls first return, so one that met an outage would fail the queue for good.
      skipVersionCheck: true,
      skipWaitingForReady: true,
      streams: { events: { maxLen: 100 } },
      // Failure is recorded in the job's state. A step that BullMQ kept would swallow its own id.
      defaultJobOptions: {
        removeOnComplete: true,
        removeOnFail: true,
        attempts: 1_000,
        backoff: { type: 'custom' },
        stackTraceLimit: 0,
      },
    });
    queue.on('error', () => {});
    this.#queues.set(name, queue);
    return queue;
  }
}
