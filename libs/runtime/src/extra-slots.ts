// A worker whose slots are all taken still starts three kinds of step, each in a slot of its own.
import type { Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { peekQueue } from './fair-order.ts';
import type { StepPointer, StepQueues } from './step-queues.ts';

/** What the machine can take beside the steps that run on it. */
export interface Headroom {
  hasMemory(): boolean;
  /** Its commands mostly wait, so more can run. */
  isIdle(): boolean;
}

interface Options {
  queue: string;
  redis: Redis;
  queues: StepQueues;
  worker: Worker<StepPointer>;
  /** Null while no further step may start. Otherwise the key of each long step that is at work, if all slots are taken. */
  whoHoldsAllSlots: () => string[] | null;
  headroom?: Headroom | undefined;
  warn: (error: unknown) => void;
}

/** A quick step; a long one of a key that has too few at work here; and any other while the machine is idle. */
const MOST = { quick: 4, unserved: 16, idle: 56 };
/** A coder and the tester of one job. */
const STEPS_FOR_EACH_KEY = 2;
const LOOK_EVERY_MS = 20;

/** Returns a function that takes no more, and waits for those at work. */
export function runExtraSlots(options: Options): () => Promise<unknown> {
  const { queue, redis, queues, worker, whoHoldsAllSlots, headroom, warn } = options;
  const running = new Map<Promise<unknown>, keyof typeof MOST>();
  const hasSlot = (kind: keyof typeof MOST) =>
    [...running.values()].filter((one) => one === kind).length < MOST[kind];
  let isStopped = false;

  async function nextKind(): Promise<keyof typeof MOST | null> {
    const owners = whoHoldsAllSlots();
    if (!owners) return null;
    // With fewer slots than that, a key that holds them all is served too.
    const enough = Math.min(STEPS_FOR_EACH_KEY, worker.concurrency);
    const served = [...new Set(owners)].filter(
      (owner) => owners.filter((other) => other === owner).length >= enough,
    );
    const { hasAny, hasQuick, unserved } = await peekQueue(redis, queue, served);
    if (hasQuick && hasSlot('quick')) return 'quick';
    if (!hasAny || headroom?.hasMemory() === false) return null;
    if (unserved && hasSlot('unserved')) return queues.putFirst(queue, unserved).then(() => 'unserved');
    return !hasQuick && hasSlot('idle') && headroom?.isIdle() ? 'idle' : null;
  }

  async function takeOne(): Promise<void> {
    const kind = await nextKind();
    const token = randomUUID();
    const step = kind && (await worker.getNextJob(token, { block: false }));
    if (!step) return;
    const work: Promise<unknown> = worker
      .processJob(step, token, () => false)
      .catch(warn)
      .finally(() => running.delete(work));
    running.set(work, kind);
  }

  let looking: Promise<void> = Promise.resolve();
  void (async () => {
    // oxlint-disable-next-line no-unmodified-loop-condition -- the function that is returned sets it
    while (!isStopped) {
      await (looking = takeOne().catch(warn));
      await sleep(LOOK_EVERY_MS, undefined, { ref: false });
    }
  })();
  return async () => {
    isStopped = true;
    await looking;
    return Promise.all(running.keys());
  };
}
