import { titleOf } from '@crewline/contracts';
import { BadProjectFile } from '@crewline/environment';
import { inertText } from '@crewline/forges';
import { TESTER_LANE, type StepEvent } from '@crewline/pipeline';
import { RemoteError } from '@crewline/remotes';
import { rm } from 'node:fs/promises';
import type { BuildInput } from '../step-input.ts';
import { keepHistory, openUpstream } from '../upstream.ts';
import { surveyProject } from './prepare.ts';

type Input = BuildInput<'settings' | 'sandbox'>;
type Moved = Record<string, string>;

/** Moves the job's commits onto the remote's new files, and drops what was known about the old ones. */
export async function rebase(input: Input): Promise<StepEvent<'rebase'>> {
  const { state, folder } = input;
  const { repository } = folder;
  const { base: oldBase, head } = state.project;
  const { fork, rebase: target } = state.delivery;
  if (!target || !head) return { type: 'yielded' };

  const outcome = target.resolved
    ? await squash(input, head, target.base, target.resolved)
    : await replay(input, head, target.base);
  if ('conflicts' in outcome) return { type: 'rebase_conflicted', files: outcome.conflicts };
  const { moved } = outcome;
  // A retry on its own branch still answers for all the work since the first starting commit.
  if (
    oldBase &&
    fork &&
    oldBase !== fork &&
    target.isOwnBranch &&
    (await repository.forkOf(oldBase, fork)) === oldBase
  )
    moved[oldBase] = oldBase;
  const base = moved[oldBase ?? ''] ?? target.base;
  const survey = await surveyProject(input, base).catch((error: unknown) => {
    throw error instanceof BadProjectFile
      ? new RemoteError(`On the remote, ${error.message}`, 'refused')
      : error;
  });

  const { mirror } = await openUpstream(input);
  await mirror.fetchCommit(target.upstream);
  await folder.history.remove();
  await keepHistory(input, target.base, () => mirror.history(target.upstream));
  await Promise.all([folder.baseline, folder.secrets].map((path) => rm(path, { force: true })));
  await repository.setBranch('main', moved[head] ?? target.base);
  return { type: 'rebased', ...survey, moved, testerSnapshot: await moveTests(input, base, target.base) };
}

async function replay(
  { folder }: Input,
  head: string,
  onto: string,
): Promise<{ moved: Moved } | { conflicts: string[] }> {
  const { repository } = folder;
  const checkout = folder.checkout('rebase');
  await checkout.create(onto);
  const moved: Moved = {};
  let tip = onto;
  for (const { id, parent, message, date } of await repository.commitsSince(onto, head)) {
    const merge = await checkout.merge(parent, tip, id);
    if (merge.kind === 'conflict') {
      // A later commit may have undone what conflicts here.
      await checkout.create(onto);
      const whole = await checkout.merge(await repository.forkOf(onto, head), onto, head);
      return whole.kind === 'conflict'
        ? { conflicts: whole.files }
        : { moved: { [head]: await repository.commitTree(whole.tree, onto, message, date) } };
    }
    if (merge.tree !== (await repository.treeOf(tip)))
      tip = await repository.commitTree(merge.tree, tip, message, date);
    moved[id] = tip;
  }
  return { moved };
}

/** A coder has resolved the conflicts of the work as a whole, so it becomes one commit. */
async function squash(
  { state, folder: { repository } }: Input,
  head: string,
  onto: string,
  resolved: string,
) {
  const subjects = (await repository.commitsSince(onto, head)).map(({ message }) => `- ${titleOf(message)}`);
  const message = [
    inertText(titleOf(state.brief.idea)),
    subjects.join('\n'),
    `Crewline-Step: ${state.id}/rebase`,
  ].join('\n\n');
  const moved: Moved = {
    [head]: await repository.commitTree(await repository.treeOf(resolved), onto, message, state.updatedAt),
  };
  return { moved };
}

/** Where the remote has changed a file of the tester's, the remote's stays, and the gate asks for what is then missing. */
async function moveTests(
  { state, folder, sandbox }: Input,
  base: string,
  upstream: string,
): Promise<string | null> {
  const { repository } = folder;
  const { tester, delivery } = state;
  if (!tester) return null;
  const taken = new Set((await repository.changes(delivery.fork, upstream)).map(({ path }) => path));
  const tests = tester.snapshot ? await repository.changes(tester.base, tester.snapshot) : [];
  const tree = await repository.overlay(
    base,
    tests.filter(({ path }) => !taken.has(path)),
  );
  const snapshot = await repository.commitTree(tree, base, "The tester's work", state.createdAt);
  const checkout = folder.checkout(TESTER_LANE);
  await checkout.update(snapshot);
  await sandbox.adopt(checkout.folder);
  return tester.snapshot && snapshot;
}
