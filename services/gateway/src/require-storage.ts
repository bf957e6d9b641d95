import { spaceProblem, type Pairing } from '@crewline/runtime';
import { HttpProblem, storageMissing } from './problem.ts';

/** Refuses a request while Redis or the data folder is missing. */
export async function requireStores(pairing: Pairing): Promise<void> {
  const problem = await pairing.check();
  if (problem) throw storageMissing(problem.message);
}

/** Refuses new work that might not be kept. */
export async function requireSpace(pairing: Pairing): Promise<void> {
  const [shortage] = await Promise.all([spaceProblem(pairing, 'new work'), requireStores(pairing)]);
  if (shortage) throw new HttpProblem(503, 'unavailable', shortage, { headers: { 'retry-after': '30' } });
}
