import { serviceNames, type Fleet, type ServiceName } from '@crewline/contracts';
import { dueSteps, type JobState, type Step } from '@crewline/pipeline';
import { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { noteWaiting, priorityFor } from './fair-order.ts';
import { keys } from './keys.ts';

/** A step carries only this pointer; its BullMQ id says which step it is. */
export interface StepPointer {
  jobId: string;
  /** How often its worker has died with no other step at work. */
  deathsAlone?: number;
}

export class StepQueues {
  readonly #queues = new Map<ServiceName, Queue<StepPointer>>();

  constructor(private readonly redis: Redis) {}

  /** Enqueues what the state calls for. A step that is already in its queue is left as it is. */
  async enqueue(state: JobState): Promise<void> {
    await Promise.all(dueSteps(state).map((step) => this.#add(state, step)));
  }

  async #add(state: JobState, step: Step): Promise<void> {
    const { id, kind, queue, notBefore, isLong } = step;
    const priority = await priorityFor(this.redis, state, step);
    if (priority === null) return;
    const options = { jobId: id, priority, delay: Math.max(0, notBefore - Date.now()) };
    await this.#queue(queue).add(kind, { jobId: state.id }, options);
    if (isLong) await noteWaiting(this.redis, state.owner, step, priority);
  }

  /** Makes a waiting step the next that any worker takes. */
  async putFirst(queue: ServiceName, stepId: string): Promise<void> {
    const step = await this.#queue(queue).getJob(stepId);
    await step?.changePriority({ priority: 0, lifo: true });
  }

  async depths(): Promise<Fleet['queues']> {
    const entries = serviceNames.map(async (name) => {
      const counts = await this.#queue(name).getJobCounts('waiting', 'prioritized', 'active', 'delayed');
      const { waiting = 0, prioritized = 0, active = 0, delayed = 0 } = counts;
      return [name, { waiting: waiting + prioritized, active, delayed }] as const;
    });
    return Object.fromEntries(await Promise.all(entries));
  }

  #queue(name: ServiceName): Queue<StepPointer> {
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
