// When a worker dies, any of its steps may be the cause. So a step that has lost its worker twice runs with
// the process to itself, and only the deaths that it meets there are held against it.
import type { Job } from 'bullmq';
import { setTimeout as sleep } from 'node:timers/promises';
import type { StepPointer } from './step-queues.ts';

const SHARED_DEATHS = 2;
const GIVE_WAY_MS = 250;

type Step = Pick<Job<StepPointer>, 'data' | 'stalledCounter' | 'attemptsMade' | 'updateData'>;

/** How often the step has thrown, or may have killed its worker. */
export function crashesOf({ attemptsMade, stalledCounter, data }: Step): number {
  return attemptsMade + Math.min(stalledCounter, SHARED_DEATHS) + (data.deathsAlone ?? 0);
}

/** Admits steps in the order of their arrival: side by side, or a suspect alone. */
export class Quarantine {
  readonly #admitted = new Set<Promise<void>>();
  #lastSuspect: Promise<unknown> = Promise.resolve();
  #suspects = 0;

  /** `onClosed` says whether new steps would have to wait, and so are better left to another worker. */
  constructor(private readonly onClosed: (isClosed: boolean) => void) {}

  async admit(step: Step, work: () => Promise<void>): Promise<void> {
    if (step.stalledCounter < SHARED_DEATHS) return this.#track(this.#lastSuspect.then(work));

    // Of the suspects that came back together, those with fewer deaths go first.
    await sleep(GIVE_WAY_MS * (step.data.deathsAlone ?? 0));
    this.#suspects++;
    this.onClosed(true);
    const result = this.#track(Promise.allSettled(this.#admitted).then(() => runAlone(step, work)));
    this.#lastSuspect = result.catch(() => {});
    return result.finally(() => this.onClosed(--this.#suspects > 0));
  }

  #track(result: Promise<void>): Promise<void> {
    this.#admitted.add(result);
    return result.finally(() => this.#admitted.delete(result));
  }
}

/** A death is recorded beforehand, and taken back if the process lives. */
async function runAlone(step: Step, work: () => Promise<void>): Promise<void> {
  const { data } = step;
  await step.updateData({ ...data, deathsAlone: (data.deathsAlone ?? 0) + 1 });
  try {
    await work();
  } finally {
    await step.updateData(data);
  }
}
