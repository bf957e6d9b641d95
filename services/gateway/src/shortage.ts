import { redisFullness, type Pairing, type Redis } from '@crewline/runtime';
import { diskHasRoom, type Purpose } from '@crewline/workspace';
import type { Gateway } from './gateway.ts';
import { HttpProblem, storageMissing } from './problem.ts';

/** A full Redis stops the very steps that would empty it, so its last tenth is kept for them. */
const MAX_FULLNESS: Record<Purpose, number> = { 'new work': 0.9, 'work under way': 0.99 };

/** What lacks room for this purpose and how to mend it, or null. */
export async function shortageFor(
  purpose: Purpose,
  redis: Redis,
  dataFolder: string,
): Promise<string | null> {
  const [hasDisk, fullness] = await Promise.all([diskHasRoom(dataFolder, purpose), redisFullness(redis)]);
  if (!hasDisk) return "The data folder's disk is full. Make room, as with `crewline prune`.";
  return fullness >= MAX_FULLNESS[purpose] ? 'Redis is full. Raise its maxmemory, or free its disk.' : null;
}

/** Refuses a request while Redis or the data folder is missing. */
export async function requireStores(pairing: Pairing): Promise<void> {
  const problem = await pairing.check();
  if (problem) throw storageMissing(problem.message);
}

/** Refuses new work that might not be kept. */
export async function demandRoom({ redis, settings, pairing }: Gateway): Promise<void> {
  const [shortage] = await Promise.all([
    shortageFor('new work', redis, settings.CREWLINE_DATA_DIR),
    requireStores(pairing),
  ]);
  if (shortage) throw new HttpProblem(503, 'unavailable', shortage, { headers: { 'retry-after': '30' } });
}
