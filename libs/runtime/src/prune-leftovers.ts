// Removes what only one of the two stores still knows. No step can, since a step needs both.
import { SetupError, type Pruned } from '@crewline/contracts';
import { owesWebhook } from '@crewline/pipeline';
import type { Redis } from 'ioredis';
import { existsSync } from 'node:fs';
import { keys, PREFIX } from './keys.ts';
import { readLog, removeFromFleetLog } from './message-log.ts';
import type { Pairing } from './pairing.ts';

interface Options {
  /** Only what is older than this time goes. */
  before: number;
  dryRun: boolean;
  /** The ids of what open jobs start from. */
  keep?: Set<unknown>;
}

const BASE32 = '0123456789abcdefghjkmnpqrstvwxyz';

/** Throws a SetupError if the stores are another's, or cannot be changed from here. */
export async function pruneLeftovers(pairing: Pairing, options: Options): Promise<Pruned['jobs']> {
  const { files, redis } = pairing;
  const problem = await pairing.check();
  const isFolderMissing = problem?.kind === 'folder missing';
  if (problem?.kind === 'strangers') throw new SetupError(problem.message);
  if (problem) await pairing.confirmLoss();

  const entries = await entriesWithoutFiles(pairing, options.before, isFolderMissing);
  // A folder without the id may be another Redis's, and so may its jobs.
  const folders = isFolderMissing ? [] : await foldersWithoutEntry(pairing, options);
  const removed = [];
  for (const id of [...entries, ...folders]) {
    removed.push({ id, bytes: await files.size(id) });
    if (!options.dryRun)
      await files.remove(id).catch(() => {
        throw new SetupError(
          `The files of ${id} cannot be removed from here. Run \`crewline prune\` with a tool executor's settings.`,
        );
      });
  }
  if (options.dryRun) return removed;
  if (entries.length > 0) await forget(redis, new Set(entries));
  // Once no job is left with only one half, nothing is missing any more.
  if (problem && removed.length > 0 && !(await pairing.compareJobs())) await pairing.pairAgain();
  return removed;
}

async function entriesWithoutFiles({ jobs, files }: Pairing, before: number, isFolderMissing: boolean) {
  const ids = [];
  for await (const id of jobs.ids(null)) {
    const state = (await jobs.load(id))?.state;
    // While executors work, they delete a job that still has its state.
    if (state && (!isFolderMissing || !state.ending || owesWebhook(state))) continue;
    if ((state?.ending?.at ?? postedAt(id)) <= before && !(await files.has(id, 'archive'))) ids.push(id);
  }
  return ids;
}

async function foldersWithoutEntry({ jobs, files }: Pairing, { before, keep }: Options) {
  const ids = [];
  for (const id of await files.jobIds()) {
    // A journal may hold the only copy of what the desktop organiser removed.
    if (keep?.has(id) || (await jobs.knows(id)) || existsSync(files.folder(id).journal)) continue;
    const endedAt = (await files.archivedState(id))?.ending?.at ?? (await files.changedAt(id));
    if (endedAt <= before) ids.push(id);
  }
  return ids;
}

/** An id starts with the time when it was made, which is all that is left to tell a lost job's age. */
function postedAt(id: string): number {
  const digits = id.slice(-26, -16).split('');
  return digits.reduce((time, digit) => time * 32 + BASE32.indexOf(digit), 0);
}

async function forget(redis: Redis, ids: Set<string>): Promise<void> {
  const messageIds = [];
  for await (const { id, jobId } of readLog(redis, null)) if (ids.has(jobId)) messageIds.push(id);
  await removeFromFleetLog(redis, messageIds);

  // The owners and runs that are part of the keys' names were in the lost archives.
  const scan = redis.scanStream({ match: `${PREFIX}:*`, count: 1_000 }) as AsyncIterable<string[]>;
  for await (const batch of scan) {
    for (const key of batch) {
      const [, kind, jobId = ''] = key.split(':');
      if (kind === 'index' || key === keys.due) await redis.zrem(key, [...ids]);
      else if (ids.has(jobId)) await redis.unlink(key);
    }
  }
}
