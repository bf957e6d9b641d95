// Chooses the branch and the commit that the work grows from, and pushes if the work was verified on that.
import { titleOf } from '@crewline/contracts';
import type { BuildState, Pushed, StepEvent } from '@crewline/pipeline';
import {
  findPushed,
  forgeOf,
  pushCommits,
  RemoteError,
  repositoryKey,
  type Mirror,
  type RemoteRefs,
} from '@crewline/remotes';
import { ForgeNames } from '@crewline/runtime';
import { join } from 'node:path';
import type { BuildInput } from './step-input.ts';
import { importCommit, openUpstream } from './upstream.ts';

export type PushInput = BuildInput<'settings' | 'redis'>;

/** A base that keeps moving would starve the job. After these, a new branch grows from the last base that was verified. */
const REBASES = 3;
const OTHER_BRANCH = 'cancel the job and retry it with another --branch';

export async function pushBranch(input: PushInput): Promise<StepEvent<'deliver'>> {
  const { state, folder } = input;
  const { brief, delivery } = state;
  const { repository } = folder;
  const upstream = await openUpstream(input);
  const { mirror } = upstream;
  const refs = await mirror.listRefs();
  const { earlier, fork } = await earlierBranchOf(input, mirror, refs);
  const branch = brief.deliver?.branch ?? earlier?.branch ?? branchFor(state);
  if (branch === refs.defaultBranch)
    throw new RemoteError(
      `${branch} is the default branch, which Crewline never pushes to: ${OTHER_BRANCH}.`,
      'refused',
    );

  const work = { repository, fork, result: state.verification.commit ?? '' };
  const tip = refs.tips.has(`refs/heads/${branch}`) ? await mirror.fetch(refs, branch) : null;
  let commit = tip && (await findPushed(mirror, tip, work));
  if (!commit) {
    if (tip && branch !== earlier?.branch && branch !== brief.repository?.ref)
      throw new RemoteError(
        `The branch ${branch} exists, and holds other work. Delete it, or ${OTHER_BRANCH}.`,
        'refused',
      );
    const onto = tip ?? (await startOf(state, mirror, refs, earlier));
    const isKnown = onto === delivery.upstream && fork === delivery.fork;
    const tree = isKnown ? null : (await importCommit(input, upstream, onto)).tree;
    if (tree && tree !== (await repository.treeOf(fork))) {
      const base = await repository.commitTree(tree, fork, "Take in the remote's changes", state.createdAt);
      return { type: 'base_moved', rebase: { upstream: onto, base, isOwnBranch: earlier !== null } };
    }
    commit = await pushCommits(mirror, work, onto, branch, join(folder.scratch, 'delivery.git'));
  }

  const names = new ForgeNames(input.redis, repositoryKey(mirror.remote.url));
  await Promise.all([names.set(['branch', branch], state.id), names.set(['commit', commit], state.id)]);
  const { idea, issue } = earlier ?? { idea: brief.idea, issue: brief.deliver?.issue ?? brief.issue ?? null };
  const pullRequest = earlier?.branch === branch ? earlier.pullRequest : null;
  return { type: 'pushed', pushed: { branch, commit, idea, issue, pullRequest, url: null } };
}

/** The earlier job's branch, if it can be built on, and the job's commit up to which the remote has the work. */
async function earlierBranchOf({ state, signal }: PushInput, mirror: Mirror, { tips }: RemoteRefs) {
  const { earlier, fork } = state.delivery;
  const number = earlier?.pullRequest;
  const pull = number ? await (await forgeOf(mirror.remote, signal)).readPullRequest(number) : null;
  if (pull?.state === 'closed')
    throw new RemoteError(`This work builds on ${pull.url}, which was closed. Reopen it.`, 'refused');
  if (!earlier || pull?.state === 'merged') return { earlier: null, fork };
  // A branch that has gone may not have been merged, so all the work goes out again. What the base has drops out in the rebase.
  return tips.has(`refs/heads/${earlier.branch}`)
    ? { earlier, fork }
    : { earlier: null, fork: state.project.origin };
}

/** The commit that a new branch grows from. */
async function startOf(
  { delivery, brief }: BuildState,
  mirror: Mirror,
  refs: RemoteRefs,
  earlier: Pushed | null,
): Promise<string> {
  const settled =
    delivery.rebases >= REBASES && delivery.upstream && (await mirror.fetchCommit(delivery.upstream));
  if (settled) return settled;
  return mirror.fetch(refs, earlier?.branch ?? brief.repository?.ref ?? null).catch((error: unknown) => {
    // The branch that the job began from has been deleted, most often after its merge.
    if (error instanceof RemoteError && error.kind === 'wrong') return mirror.fetch(refs, null);
    throw error;
  });
}

function branchFor({ id, brief }: BuildState): string {
  const letters = titleOf(brief.idea).normalize('NFKD').toLowerCase().replace(/\p{M}/gu, '');
  return `crewline/${[...(letters.match(/[a-z\d]{1,20}/g) ?? []).slice(0, 5), id.slice(-8)].join('-')}`;
}
