import { titleOf } from '@crewline/contracts';
import { BadProjectFile } from '@crewline/environment';
import { inertText } from '@crewline/forges';
import { codersHead, TESTER_LANE, type StepEvent } from '@crewline/pipeline';
import { RemoteError } from '@crewline/remotes';
import { isTestFile } from '@crewline/verification';
import { rm } from 'node:fs/promises';
import type { BuildInput } from '../step-input.ts';
import { keepHistory, openUpstream } from '../upstream.ts';
import { surveyProject } from './prepare.ts';

type Input = BuildInput<'settings' | 'sandbox'>;

/** The new commit for each old one, or the files that conflict. */
type Replayed = { moved: Record<string, string> } | { conflicts: string[] };

/** Moves the job's commits onto the remote's new files, and drops what was known about the old ones. */
export async function rebase(input: Input): Promise<StepEvent<'rebase'>> {
  const { state, folder } = input;
  const { repository } = folder;
  const [oldBase, head, target] = [state.project.base, codersHead(state), state.delivery.rebase];
  if (!target || !head || !oldBase) return { type: 'yielded' };
  const fork = `${target.base}^`;

  const outcome = target.resolved
    ? await squash(input, head, target.base, await repository.treeOf(target.resolved))
    : await replay(input, head, target.base);
  if ('conflicts' in outcome) return { type: 'rebase_conflicted', files: outcome.conflicts };
  const { moved } = outcome;
  // A retry on its own branch still answers for all the work since the first starting commit.
  if (target.isOwnBranch && (await repository.commitsSince(oldBase, fork)).length > 0)
    moved[oldBase] = oldBase;
  const [base, tip] = [moved[oldBase] ?? target.base, moved[head] ?? target.base];
  const upstream = new Set((await repository.changes(fork, target.base)).map(({ path }) => path));
  const survey = await surveyProject(input, base).catch((error: unknown) => {
    throw error instanceof BadProjectFile
      ? new RemoteError(`On the remote, ${error.message}`, 'refused')
      : error;
  });

  const { mirror } = await openUpstream(input);
  await mirror.fetchCommit(target.upstream);
  await folder.history.remove();
  await keepHistory(input, target.base, () => mirror.history(target.upstream));
  await rm(folder.baseline, { force: true });
  await repository.setBranch('main', tip);

  const edited = (await repository.changes(tip, head)).filter(
    ({ path }) => isTestFile(path) && !upstream.has(path),
  );
  const withEarlierTests =
    edited.length > 0 ? await repository.commitFiles(tip, edited, 'The tests as they were') : null;
  return {
    type: 'rebased',
    ...survey,
    moved,
    withEarlierTests,
    testerSnapshot: await moveTests(input, base, upstream),
  };
}

/** Commit by commit where that works, and else as a whole. */
async function replay(input: Input, head: string, onto: string): Promise<Replayed> {
  const { repository } = input.folder;
  const checkout = input.folder.checkout('rebase');
  await checkout.create(onto);
  const fork = `${onto}^`;
  // A retry does not grow from what the try before it has pushed.
  let isWhole = (await repository.commitsSince(head, fork)).length > 0;
  const moved: Record<string, string> = {};
  let tip = onto;
  for (const { id, parent, message, date } of isWhole ? [] : await repository.commitsSince(fork, head)) {
    const merge = await checkout.merge(parent, tip, id);
    isWhole = merge.kind === 'conflict';
    if (merge.kind === 'conflict') break;
    if (merge.tree !== (await repository.treeOf(tip)))
      tip = await repository.commitTree(merge.tree, tip, message, date);
    moved[id] = tip;
  }
  if (!isWhole) return { moved };
  await checkout.create(onto);
  const whole = await checkout.merge(fork, onto, head);
  return whole.kind === 'conflict' ? { conflicts: whole.files } : squash(input, head, onto, whole.tree);
}

async function squash(
  { state, folder: { repository } }: Input,
  head: string,
  onto: string,
  tree: string,
): Promise<Replayed> {
  const subjects = (await repository.commitsSince(onto, head)).map(({ message }) => `- ${titleOf(message)}`);
  const message = [
    inertText(titleOf(state.brief.idea)),
    subjects.join('\n'),
    `Crewline-Step: ${state.id}/rebase`,
  ];
  return {
    moved: { [head]: await repository.commitTree(tree, onto, message.join('\n\n'), state.updatedAt) },
  };
}

/** Where the remote has changed a file of the tester's, the remote's stays, and the gate asks for what is then missing. */
async function moveTests(
  { state: { tester, createdAt }, folder, sandbox }: Input,
  base: string,
  upstream: Set<string>,
) {
  const { repository } = folder;
  if (!tester) return null;
  const tests = tester.snapshot ? await repository.changes(tester.base, tester.snapshot) : [];
  const tree = await repository.overlay(
    base,
    tests.filter(({ path }) => !upstream.has(path)),
  );
  const snapshot = await repository.commitTree(tree, base, "The tester's work", createdAt);
  const checkout = folder.checkout(TESTER_LANE);
  await checkout.update(snapshot);
  await sandbox.adopt(checkout.folder);
  return tester.snapshot && snapshot;
}
