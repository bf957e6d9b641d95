import { prunedSchema, pruneRequestSchema, type Pruned } from '@crewline/contracts';
import type { BuildState } from '@crewline/pipeline';
import { bytesOnDisk } from '@crewline/workspace';
import { rm } from 'node:fs/promises';
import { ADMIN, type Caller } from '../access.ts';
import type { Gateway } from '../gateway.ts';
import { route } from '../route.ts';

const PAGE = 200;
/** A younger upload may be about to get its job. */
const UPLOAD_GRACE_MS = 3_600_000;

async function* everyJob({ jobs }: Gateway): AsyncIterable<BuildState> {
  let ids = await jobs.store.list(null, null, undefined, PAGE);
  for (; ids.length > 0; ids = await jobs.store.list(null, null, ids.at(-1), PAGE)) {
    const states = await Promise.all(ids.map((id) => jobs.lookUp(id, ADMIN)));
    yield* states.filter((state) => state !== null);
  }
}

/** The caller's old jobs and uploads, apart from those that anybody's open job starts from. */
async function findUnused(gateway: Gateway, caller: Caller, before: number) {
  const isCallers = (owner: string) => caller.seesAll || owner === caller.name;
  const uploads = await gateway.uploads.madeBefore(Math.min(before, Date.now() - UPLOAD_GRACE_MS));
  const old: string[] = [];
  const needed = new Set<unknown>();
  for await (const { id, owner, ending, brief, archive, webhooks } of everyJob(gateway)) {
    if (!ending) for (const source of brief.sources) needed.add(source.id);
    else if (isCallers(owner) && ending.at <= before && archive !== 'due' && webhooks.length === 0)
      old.push(id);
  }
  return {
    jobIds: old.filter((id) => !needed.has(id)),
    uploads: uploads.filter(({ id, owner }) => isCallers(owner) && !needed.has(id)),
  };
}

export const pruneRoutes = [
  route(
    {
      method: 'post',
      path: '/v1/prune',
      summary: 'Remove old finished jobs and unused uploads',
      body: pruneRequestSchema,
      returns: prunedSchema,
    },
    async ({ gateway, caller, body: { olderThanSeconds, dryRun } }): Promise<Pruned> => {
      const unused = await findUnused(gateway, caller, Date.now() - olderThanSeconds * 1000);
      const [jobs, uploads]: [Pruned['jobs'], Pruned['uploads']] = [[], []];
      for (const { id, path } of unused.uploads) {
        uploads.push({ id, bytes: await bytesOnDisk(path) });
        if (!dryRun) await rm(path, { force: true });
      }
      for (const id of unused.jobIds) {
        jobs.push({ id, bytes: await bytesOnDisk(gateway.jobs.folder(id).path) });
        if (!dryRun) await gateway.jobs.command(id, caller, { type: 'delete' });
      }
      return {
        dryRun,
        jobs,
        uploads,
        bytes: [...jobs, ...uploads].reduce((sum, { bytes }) => sum + bytes, 0),
      };
    },
  ),
];
