// Takes steps from a worker's queues, which share its slots.
import { errorMessage } from '@crewline/contracts';
import { metrics, type Logger } from '@crewline/telemetry';
import { DelayedError, Worker, type Job } from 'bullmq';
import type { Redis } from 'ioredis';
import { runExtraSlots, type Headroom } from './extra-slots.ts';
import { keys } from './keys.ts';
import { crashesOf, Quarantine } from './quarantine.ts';
import { Postponed } from './step-loop.ts';
import type { StepPointer, StepQueues } from './step-queues.ts';

interface Options {
  /** The service's queue first. */
  names: [string, ...string[]];
  redis: Redis;
  queues: StepQueues;
  concurrency: number;
  headroom: Headroom | undefined;
  logger: Logger;
  deliver: (step: Job<StepPointer>, crashes: number) => Promise<void>;
  /** The key of each long step at work. Null while some step in hand has not begun. */
  ownersAtWork: (inHand: number) => string[] | null;
  onLocksLost: (stepIds: string[]) => void;
}

const POSTPONE_MS = 2_000;

export class Consumers {
  readonly #deliveries = new Map<string, { queue: string; ended: Promise<unknown> }>();
  readonly #workers: Worker<StepPointer>[];
  readonly #extraSlots: (() => Promise<unknown>)[] = [];
  #isQuarantined = false;
  readonly #quarantine = new Quarantine((isClosed) => {
    this.#isQuarantined = isClosed;
    this.fitSlots();
  });

  constructor(private readonly options: Options) {
    const { names, redis, concurrency, logger, onLocksLost } = options;
    this.#workers = names.map((name) =>
      new Worker<StepPointer>(name, (step) => this.#receive(step), {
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
      })
        .on('error', (error) => logger.debug({ err: error }, 'queue error'))
        .on('lockRenewalFailed', onLocksLost),
    );
  }

  get inHand(): number {
    return this.#deliveries.size;
  }

  async start(): Promise<void> {
    const { redis, queues, headroom, logger, ownersAtWork } = this.options;
    const warn = (error: unknown) => logger.warn(errorMessage(error));
    for (const worker of this.#workers) {
      await worker.waitUntilReady();
      const whoHoldsAllSlots = () =>
        this.#isQuarantined || this.#inHandFrom(worker.name) < worker.concurrency
          ? null
          : ownersAtWork(this.inHand);
      this.#extraSlots.push(
        runExtraSlots({ queue: worker.name, redis, queues, worker, whoHoldsAllSlots, headroom, warn }),
      );
    }
  }

  /** A machine that is short of memory starts a step only when it has none. Each queue keeps one slot. */
  fitSlots(): void {
    const { concurrency, headroom } = this.options;
    const slots = this.#isQuarantined || headroom?.hasMemory() === false ? 1 : concurrency;
    for (const worker of this.#workers)
      worker.concurrency = Math.max(1, slots - this.inHand + this.#inHandFrom(worker.name));
  }

  /** Closing ends the renewal of locks, which the extra steps need to their end. */
  async drain(): Promise<void> {
    await Promise.all([
      ...this.#workers.map((worker) => worker.pause()),
      ...this.#extraSlots.map((stop) => stop()),
    ]);
    await Promise.all(this.#workers.map((worker) => worker.close()));
  }

  #inHandFrom(name: string): number {
    if (this.#workers.length === 1) return this.inHand;
    return [...this.#deliveries.values()].filter(({ queue }) => queue === name).length;
  }

  async #receive(step: Job<StepPointer>): Promise<void> {
    const { names, queues, deliver, logger } = this.options;
    const [stepId, queue] = [step.id ?? '', step.queueName];
    // It was handed on just as it was enqueued here again.
    if (queue !== names[0] && (await queues.isShared(stepId))) return;
    // An outage of Redis outlasts locks, and a step then comes back to the worker that is still at it.
    while (this.#deliveries.has(stepId)) await this.#deliveries.get(stepId)?.ended;
    const crashes = crashesOf(step);
    const waitedMs = Math.max(0, Date.now() - step.timestamp - (step.opts.delay ?? 0));
    if (crashes === 0) metrics.queueWait.observe({ queue: names[0] }, waitedMs / 1000);
    const delivery = this.#quarantine
      .admit(step, () => deliver(step, crashes))
      .finally(() => {
        this.#deliveries.delete(stepId);
        if (names.length > 1) this.fitSlots();
      });
    this.#deliveries.set(stepId, { queue, ended: Promise.allSettled([delivery]) });
    if (names.length > 1) this.fitSlots();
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
}
