import type { Job } from '@crewline/contracts';
import { client } from '../data/session.ts';
import { useLoaded } from '../data/use-loaded.ts';

/** Files change only when one of these does, and listing them is too slow to do for each message. */
export const versionOf = (job: Job) =>
  [job.status, job.phase, job.input?.id, ...job.tasks.map(({ status }) => status)].join();

/** The job's whole change, or one task's. */
export function useChanges(job: Job, task?: number) {
  const load = async () =>
    (await client.changes(job.id, { task })).items.filter(({ kind }) => kind !== 'unchanged');
  return useLoaded([job.id, 'changes', task, versionOf(job)], load, { isFixed: true, keepsLast: true });
}
