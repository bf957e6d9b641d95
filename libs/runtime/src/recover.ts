import { applyCommand } from '@crewline/pipeline';
import { indexWrites } from './index-and-expiry.ts';
import type { Pairing } from './pairing.ts';
import { lacksCode } from './storage-guard.ts';

/** Each field holds ids. */
export interface Recovered {
  /** Finished jobs that Redis had lost, and lists again. */
  restored: string[];
  /** Open jobs whose files are gone. */
  cancelled: string[];
  /** Jobs and conversations that were open when Redis was lost. Only their folders are left. */
  unfinished: string[];
}

/** Makes a pair of what is left after a store was lost. It deletes nothing, and can be run again. */
export async function recover(pairing: Pairing): Promise<Recovered> {
  const problem = await pairing.check();
  if (problem) await pairing.confirmLoss();
  await pairing.markFormat();
  const cancelled = await cancelJobsWithoutFiles(pairing);
  const found = await listArchivedJobs(pairing);
  if (problem) await pairing.pairAgain();
  return { ...found, cancelled };
}

async function cancelJobsWithoutFiles({ jobs, files }: Pairing): Promise<string[]> {
  const cancelled = [];
  for await (const id of jobs.ids(null)) {
    const job = await jobs.load(id);
    if (!job || job.state.ending || !(await lacksCode(files, job.state))) continue;
    // The workers' sweep enqueues the step that archives it.
    await jobs.update(job, (state, now) =>
      state.ending ? null : applyCommand(state, { type: 'cancel' }, now),
    );
    cancelled.push(id);
  }
  return cancelled;
}

async function listArchivedJobs({ jobs, files, redis }: Pairing) {
  const [restored, unfinished]: [string[], string[]] = [[], []];
  for (const id of await files.jobIds()) {
    if (await jobs.knows(id)) continue;
    const state = await files.archivedState(id);
    // The list of all jobs comes last, so that a run that is cut short is finished by the next.
    for (const [name, ...args] of state ? indexWrites(undefined, state).reverse() : [])
      await redis.call(name, args);
    (state ? restored : unfinished).push(id);
  }
  return { restored, unfinished };
}
