import { clipText, oneLine, printable } from '@crewline/contracts';
import { inertText } from '@crewline/forges';
import { taskIn, type StepEvent, type Task } from '@crewline/pipeline';
import { earlierTests, isTestFile } from '@crewline/verification';
import { existsSync } from 'node:fs';
import type { BuildInput } from '../step-input.ts';

const LISTED_FILES = 100;

/** Puts the task's work on main as one commit, or leaves a conflict in its folder. */
export async function mergeTask({
  state,
  step,
  folder,
  sandbox,
  secrets,
}: BuildInput<'sandbox'>): Promise<StepEvent<'merge'>> {
  const task = taskIn(state, step.lane);
  const { repository } = folder;
  const { head } = state.project;
  const checkout = folder.checkout(step.lane);
  const trailer = `Crewline-Task: ${state.id}/${task.number}`;

  let commit = null;
  if (task.snapshot) {
    // An earlier delivery has removed the folder, or a part of it.
    const isGone = async () =>
      !existsSync(checkout.folder) || (await repository.landed(trailer, head)) !== null;
    if (head !== task.base && (await isGone())) await checkout.create(task.snapshot);
    const merge =
      head && head !== task.base
        ? await checkout.merge(task.base, head, task.snapshot)
        : ({ kind: 'clean', tree: `${task.snapshot}^{tree}` } as const);
    if (merge.kind === 'conflict') {
      await checkout.addGit();
      await sandbox.adopt(checkout.folder);
      return {
        type: 'task_conflicted',
        base: head,
        files: merge.files,
        details: secrets.hide(merge.details),
      };
    }
    // Another task may have made the very same change.
    const isNew = head === task.base || merge.tree !== (await repository.treeOf(head));
    if (isNew) commit = await repository.land(merge.tree, head, commitMessage(task), trailer);
  }

  const changes = commit ? await repository.changes(head, commit) : [];
  const edited = commit && head ? (await earlierTests(repository, head, commit)).restored : [];
  // Once its commit has landed nothing reads the folder, so no task waits for it to go. The job's end clears what is left.
  const removal = checkout.remove().catch(() => {});
  if (!commit) await removal;
  return {
    type: 'task_merged',
    commit,
    files: changes
      .slice(0, LISTED_FILES)
      .map(({ path, kind }) => (kind === 'deleted' ? `${path} (deleted)` : path)),
    changedCode: changes.some(({ path }) => !isTestFile(path)),
    changedTests: edited.slice(0, LISTED_FILES).map(({ path }) => path),
  };
}

/** It may be pushed, so the model's words in it mention nobody and close nothing. */
function commitMessage({ title, result, requirements, checkResult }: Task): string {
  const facts = [
    requirements.length > 0 && `Requirements: ${requirements.join(', ')}`,
    checkResult && `Check (${checkResult.status.replace('_', ' ')}): ${oneLine(checkResult.command, 300)}`,
  ];
  const message = [oneLine(title, 72), clipText(result.trim(), 2_000), facts.filter(Boolean).join('\n')];
  return printable(message.filter(Boolean).join('\n\n')).split('\n').map(inertText).join('\n');
}
