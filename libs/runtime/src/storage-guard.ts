import { StoreError } from '@crewline/contracts';
import { stepCatalogue, type JobState, type Task } from '@crewline/pipeline';
import type { FileStore } from '@crewline/workspace';
import type { Pairing } from './pairing.ts';
import { Postponed, type StepHandler } from './step-loop.ts';
import { hasDiskSpace } from './storage-space.ts';

export const missingFiles = ({ names }: FileStore) =>
  `This job's files are missing from the ${names.noun}. Put them back, or give the job up: \`crewline recover\` cancels it if it is open, and \`crewline prune\` removes it once it has ended.`;

const STAGES_WITH_FILES: Task['stage'][] = ['coding', 'checking', 'checked', 'merging'];

/** Whether the job has code, by its state, that the file store does not hold. */
export async function lacksCode(files: FileStore, state: JobState): Promise<boolean> {
  if (state.kind !== 'build') return false;
  const { id, project, tasks } = state;
  // A bucket gets nothing of a task that has changed nothing yet.
  const hasFolders = !state.stored && tasks.some(({ stage }) => STAGES_WITH_FILES.includes(stage));
  return (project.head !== null || hasFolders) && !(await files.hasCode(id));
}

function postponeForStore(error: unknown): never {
  throw error instanceof StoreError ? new Postponed(error.message) : error;
}

/** A full disk, missing files or a store that is down hold steps back. None is counted as a crash, nor as a check that failed. */
export function withStorageGuard(pairing: Pairing, handle: StepHandler): StepHandler {
  async function requireStorage(state: JobState, needsSpace: boolean): Promise<void> {
    const problem = await pairing.checkFiles();
    if (problem) throw new Postponed(problem.message);
    // A job that has ended can be archived and deleted without its code.
    if (!state.ending && (await lacksCode(pairing.files, state)))
      throw new Postponed(missingFiles(pairing.files));
    if (needsSpace && !(await hasDiskSpace(pairing.files, 'work under way')))
      throw new Postponed('The disk is full');
  }

  return async (context) => {
    const { state, step } = context;
    // The steps after a job's end are those that free space.
    await requireStorage(state, !state.ending).catch(postponeForStore);
    const outcome = await handle(context).catch(async (error: unknown) => {
      await requireStorage(state, true).catch(postponeForStore);
      throw error instanceof StoreError && error.isTemporary ? new Postponed(error.message) : error;
    });
    // What a project's commands did while the disk filled or their files vanished is not to be believed.
    const { mayRepeat, isLong } = stepCatalogue[step.kind];
    await requireStorage(state, mayRepeat && isLong).catch((error: unknown) => {
      // The step's files are in the bucket already.
      if (!(error instanceof StoreError)) throw error;
    });
    return outcome;
  };
}
