import type { JobState, Task } from '@crewline/pipeline';

/** Where jobs' files are kept, as far as keeping them in step with Redis goes. */
export interface FileStore {
  /** For messages. */
  readonly location: string;
  /** The id that it shares with its Redis. */
  id(): Promise<string | null>;
  /** Returns the id that it then has, which is the same for all who try at once. */
  setIdIfNone(id: string): Promise<string>;
  setId(id: string): Promise<void>;
  /** Services that are paired with it say so every few seconds, if they can write. */
  markInUse(): Promise<void>;
  lastUsedAt(): Promise<number>;
  /** The jobs and conversations that have any file here. */
  jobIds(): Promise<string[]>;
  uploadIds(): Promise<string[]>;
  has(jobId: string, part: 'repository' | 'journal' | 'archive'): Promise<boolean>;
  archivedState(jobId: string): Promise<JobState | null>;
  changedAt(jobId: string): Promise<number>;
  size(jobId: string): Promise<number>;
  remove(jobId: string): Promise<void>;
}

export const MISSING_FILES =
  "This job's files are missing from the data folder. Put them back, or give the job up: `crewline recover` cancels it if it is open, and `crewline prune` removes it once it has ended.";

const STAGES_WITH_FILES: Task['stage'][] = ['coding', 'checking', 'checked', 'merging'];

/** Whether the job has code, by its state, that the file store does not hold. */
export async function lacksCode(files: FileStore, state: JobState): Promise<boolean> {
  if (state.kind !== 'build') return false;
  const { id, project, tasks } = state;
  const hasCode = project.head !== null || tasks.some(({ stage }) => STAGES_WITH_FILES.includes(stage));
  return hasCode && !(await files.has(id, 'repository'));
}
