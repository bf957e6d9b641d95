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
  /** For a real commit, in place of `acceptance.ts`: the folder of its test files, and what runs them. */
  ownTests?: { folder: string; command: string };
}

/** Jobs of these sizes have it before their names, and run only when they are asked for. */
const SIZES = ['small', 'large'] as const;
type Size = (typeof SIZES)[number];
const sizeOf = (name: string) => SIZES.find((size) => name.startsWith(`${size}-`));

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

/** No names mean every job of that size. */
export function loadJobs(names: string[], size?: Size): EvalJob[] {
  const known = readdirSync(JOBS_FOLDER).filter((name) => existsSync(join(JOBS_FOLDER, name, 'idea.md')));
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new SetupError(`There is no job ${JSON.stringify(unknown)}. The jobs are ${known.join(', ')}.`);
  return (names.length > 0 ? [...new Set(names)] : known.filter((name) => sizeOf(name) === size)).map(
    loadJob,
  );
}
