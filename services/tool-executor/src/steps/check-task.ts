import type { StepEvent, Task } from '@crewline/pipeline';
import { CheckBench } from '../checks/check-bench.ts';
import type { Chore } from '../chore.ts';
import { captureProtected } from '../snapshot.ts';

/** Commits the coder's folder to its task's branch, and runs the task's check on a clean copy of that. */
export async function checkTask(chore: Chore, task: Task): Promise<StepEvent> {
  const { state, step, folder } = chore;
  const { repository } = folder;
  const checkout = folder.checkout(step.lane);
  const { tree, restored } = await captureProtected(chore, checkout);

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

  let result = null;
  if (task.check && unresolved.length === 0) {
    await using bench = await CheckBench.open(chore, tree, [task.check]);
    result = await bench.run({ source: 'task', task: task.number, command: task.check });
  }
  const ignored = result?.status === 'failed' ? await checkout.ignored() : [];
  const leftOut = (await checkout.leftOut({ isCaptured: true })).map(({ path, reason }) => ({
    path,
    reason,
  }));
  if (restored.length > 0) await chore.sandbox.adopt(checkout.folder);
  return {
    type: 'task_checked',
    task: task.number,
    snapshot,
    result,
    restored,
    ignored,
    leftOut,
    unresolved,
  };
}
