import { SetupError } from '@crewline/contracts';
import { taskOf, type StepEvent, type StepOutcome } from '@crewline/pipeline';
import type { StepContext } from '@crewline/runtime';
import { JobFolder, lock } from '@crewline/workspace';
import type { Chore, Executor } from './chore.ts';
import { secretMaskFor } from './job-secrets.ts';
import { checkTask } from './steps/check-task.ts';
import { deleteJob } from './steps/delete-job.ts';
import { discoverTools } from './steps/discover-tools.ts';
import { finalise } from './steps/finalise.ts';
import { mergeTask } from './steps/merge-task.ts';
import { prepareJob, prepareTask } from './steps/prepare.ts';
import { runHooks } from './steps/run-hooks.ts';
import { runTools } from './steps/run-tools.ts';
import { undoChanges } from './steps/undo-changes.ts';
import { verify } from './steps/verify.ts';
import { ConfirmationNeeded, sandboxPause } from './permission.ts';

export async function handleStep(executor: Executor, context: StepContext): Promise<StepOutcome> {
  const folder = new JobFolder(executor.dataFolder, context.state.id);
  // Redis cannot fence a disk: a worker that was frozen past its lock may still be at work here.
  using _ = await lock(folder.lockFile(context.step.lane), context.signal);
  const state = await context.reload();
  if (!state) return { event: { type: 'yielded' } };
  const secrets = await secretMaskFor(folder, state.ending ? null : state.project.base);
  try {
    return { event: await perform({ ...executor, ...context, state, folder, secrets }) };
  } catch (error) {
    if (error instanceof ConfirmationNeeded)
      return { event: { type: 'confirmation_needed', calls: error.calls } };
    if (error instanceof SetupError) return { event: sandboxPause(error.message) };
    throw error;
  }
}

function perform(chore: Chore): Promise<StepEvent> {
  const { step, state } = chore;
  switch (step.kind) {
    case 'tools':
      return runTools(chore);
    case 'discover':
      return discoverTools(chore);
    case 'undo':
      return undoChanges(chore);
    case 'prepare':
      return prepareJob(chore);
    case 'hooks':
      return runHooks(chore, step.when);
    case 'prepare-task':
      return prepareTask(chore, step.task);
    case 'check':
      return checkTask(chore, taskOf(state, step.task));
    case 'merge':
      return mergeTask(chore, taskOf(state, step.task));
    case 'verify':
      return verify(chore);
    case 'finalise':
      return finalise(chore);
    case 'delete':
      return deleteJob(chore);
    case 'turn':
    case 'notify':
      throw new Error(`A ${step.kind} step reached the tool executor's queue`);
  }
}
