import { prunedSchema, pruneRequestSchema, SetupError, StoreError, type Pruned } from '@crewline/contracts';
import type { BuildState } from '@crewline/pipeline';
import { pruneLeftovers } from '@crewline/runtime';
import { overLimit } from '@crewline/workspace';
import { ADMIN, type Caller } from '../access.ts';
import type { Gateway } from '../gateway.ts';
import { HttpProblem } from '../problem.ts';
import { requireStores } from '../require-storage.ts';
import { route } from '../route.ts';

/** A younger upload may be about to get its job. */
const UPLOAD_GRACE_MS = 3_600_000;

async function* everyJob({ jobs }: Gateway): AsyncIterable<BuildState> {
  for await (const id of jobs.store.ids(null)) {
    const state = await jobs.lookUp(id, ADMIN);
    if (state) yield state;
  }
}

/** The caller's old jobs and uploads, apart from those that anybody's open job starts from. */
async function findUnused(gateway: Gateway, caller: Caller, before: number) {
  const isCallers = (owner: string) => caller.seesAll || owner === caller.name;
  const uploads = await gateway.files.uploads.madeBefore(Math.min(before, Date.now() - UPLOAD_GRACE_MS));
  const old: string[] = [];
  const needed = new Set<unknown>();
  for await (const { id, owner, ending, brief, archive, webhooks } of everyJob(gateway)) {
    if (!ending)
      for (const used of [...brief.sources.map((source) => source.id), brief.credentials, brief.pictures])
        needed.add(used);
    else if (isCallers(owner) && ending.at <= before && archive !== 'due' && webhooks.length === 0)
      old.push(id);
  }
  return {
    needed,
    jobIds: old.filter((id) => !needed.has(id)),
    uploads: uploads.filter(({ id, owner }) => isCallers(owner) && !needed.has(id)),
  };
}

/** What has not been used since `before`, and then what is over the limit. */
async function pruneCaches({ files, settings }: Gateway, caller: Caller, before: number, dryRun: boolean) {
  const pruned: Pruned['caches'] = [];
  for (const owner of await files.cacheOwners()) {
    if (!caller.seesAll && owner !== caller.name) continue;
    const cache = files.cache(owner);
    const entries = await cache.entries();
    const old = entries.filter(({ usedAt }) => usedAt <= before);
    const excess = overLimit(entries.slice(old.length), settings.CREWLINE_CACHE_MB * 1024 ** 2);
    for (const { name, bytes } of [...old, ...excess]) {
      // A gateway that cannot write there leaves them to the executors, which hold the limit.
      if (dryRun || (await cache.remove(name).catch(() => false)))
        pruned.push({ id: `${owner}/${name}`, bytes });
    }
  }
  return pruned;
}

function refuse(error: unknown): never {
  throw error instanceof SetupError && !(error instanceof StoreError)
    ? new HttpProblem(409, 'cannot_prune', error.message)
    : error;
}

export const pruneRoutes = [
  route(
    {
      method: 'post',
      path: '/v1/prune',
      summary: 'Remove old finished jobs, and unused uploads and caches',
      body: pruneRequestSchema,
      returns: prunedSchema,
    },
    async ({ gateway, caller, body: { olderThanSeconds, dryRun } }): Promise<Pruned> => {
      const { pairing } = gateway;
      // What only one store knows may have no known owner, so it is the admin's to remove.
      const problem = await pairing.check();
      if (!caller.seesAll || problem?.kind === 'strangers') await requireStores(pairing);
      const before = Date.now() - olderThanSeconds * 1000;
      const unused = await findUnused(gateway, caller, before);
      const [jobs, uploads]: [Pruned['jobs'], Pruned['uploads']] = [[], []];
      for (const { id, bytes, remove } of unused.uploads) {
        uploads.push({ id, bytes });
        if (!dryRun) await remove();
      }
      // Executors delete these, and do nothing while a store is missing.
      for (const id of problem ? [] : unused.jobIds) {
        jobs.push({ id, bytes: await gateway.files.size(id) });
        if (!dryRun) await gateway.jobs.command(id, caller, { type: 'delete' });
      }
      if (caller.seesAll)
        jobs.push(...(await pruneLeftovers(pairing, { before, dryRun, keep: unused.needed }).catch(refuse)));
      const caches = await pruneCaches(gateway, caller, before, dryRun);
      return {
        dryRun,
        jobs,
        uploads,
        caches,
        bytes: [...jobs, ...uploads, ...caches].reduce((sum, { bytes }) => sum + bytes, 0),
      };
    },
  ),
];
