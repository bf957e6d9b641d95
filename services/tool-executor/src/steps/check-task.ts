import { protectedCommit, taskIn, type StepEvent } from '@crewline/pipeline';
import { captureProtected, checkTaskWork } from '@crewline/verification';
import { checkSite, type ProjectInput } from '../project-commands.ts';

/** Commits the coder's folder to its task's branch, and runs the task's check on a clean copy of that. */
export async function checkTask(input: ProjectInput): Promise<StepEvent<'check'>> {
  const { state, step, folder } = input;
  const task = taskIn(state, step.lane);
  const { repository } = folder;
  const checkout = folder.checkout(step.lane);
  const { tree, restored } = await captureProtected(checkout, protectedCommit(state), state.brief.protect);

  let snapshot = null;
  if (tree !== (await repository.treeOf(task.base))) {
    // With a fixed date, the same files give the same commit, which shows that a round changed nothing.
    snapshot = await repository.commitTree(tree, task.base, `Work on task ${task.number}`, state.createdAt);
    await repository.setBranch(step.lane, snapshot);
  }

  const unresolved = [];
  for (const path of task.conflicts) {
    if (/^(<<<<<<< merged work|>>>>>>> your task)/m.test(await repository.text(tree, path)))
      unresolved.push(path);
  }

  const { number, check, base: from } = task;
  const work = {
    number,
    check,
    from,
    tree,
    isUsers: check === state.brief.check,
    wasInstallBroken: !!state.baseline?.isInstallBroken,
  };
  const result = unresolved.length === 0 ? await checkTaskWork(await checkSite(input), work) : null;
  const ignored = result?.status === 'failed' ? await checkout.ignored() : [];
  const leftOut = (await checkout.leftOut({ isCaptured: true })).map(({ path, reason }) => ({
    path,
    reason,
  }));
  if (restored.length > 0) await input.sandbox.adopt(checkout.folder);
  return {
    type: 'task_checked',
    snapshot,
    result,
    restored,
    ignored,
    leftOut,
    unresolved,
  };
}
