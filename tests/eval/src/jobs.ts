import { SetupError } from '@crewline/contracts';
import { readTextFile } from '@crewline/settings';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

const JOBS_FOLDER = join(import.meta.dirname, '../jobs');

/** One folder under `jobs`; docs/evaluation.md says what it may hold. */
export interface EvalJob {
  name: string;
  /** The idea, then the follow-up to its result, if there is one. */
  ideaFiles: string[];
  /** What the user knows but has left out of the idea. */
  notes: string | null;
  /** The folder that the job begins from. */
  project: string | undefined;
  references: string[];
  isPossible: boolean;
}

function loadJob(name: string): EvalJob {
  const folder = join(JOBS_FOLDER, name);
  const existing = (...names: string[]) => names.map((file) => join(folder, file)).filter(existsSync);
  return {
    name,
    ideaFiles: existing('idea.md', 'follow-up.md'),
    notes: readTextFile(join(folder, 'notes.md')),
    project: existing('project')[0],
    references: existing(...readdirSync(folder).filter((file) => file.startsWith('reference'))),
    isPossible: existing('impossible.md').length === 0,
  };
}

/** No names mean every job that is for a capable model, or with `isSmall` every other one. */
export function loadJobs(names: string[], isSmall = false): EvalJob[] {
  const known = readdirSync(JOBS_FOLDER).filter((name) => existsSync(join(JOBS_FOLDER, name, 'idea.md')));
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new SetupError(`There is no job ${JSON.stringify(unknown)}. The jobs are ${known.join(', ')}.`);
  return (
    names.length > 0 ? [...new Set(names)] : known.filter((name) => name.startsWith('small-') === isSmall)
  ).map(loadJob);
}
