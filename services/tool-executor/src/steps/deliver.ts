// Each run first looks at what the remote already has, so a kill at any point leaves one branch and one pull request.
import { titleOf } from '@crewline/contracts';
import { ForgeError, type Forge } from '@crewline/forges';
import { viewJob, type BuildState, type Pushed, type StepEvent } from '@crewline/pipeline';
import {
  describePullRequest,
  findPushed,
  forgeOf,
  pushCommits,
  RemoteError,
  repositoryKey,
  type RemoteRefs,
} from '@crewline/remotes';
import { ForgeNames } from '@crewline/runtime';
import { join } from 'node:path';
import type { BuildInput } from '../step-input.ts';
import { importCommit, openUpstream, type Upstream } from '../upstream.ts';

type Input = BuildInput<'settings' | 'redis'>;
type Event = StepEvent<'deliver'>;

/** A base that keeps moving would starve the job. After these, a new branch grows from the last base that was verified. */
const REBASES = 3;

export async function deliver(input: Input): Promise<Event> {
  try {
    return await deliverOrThrow(input);
  } catch (error) {
    if (!(error instanceof RemoteError || error instanceof ForgeError)) throw error;
    const message = input.secrets.hide(error.message);
    return error instanceof ForgeError
      ? { type: 'not_delivered', message, isTemporary: error.isTemporary, retryAfterMs: error.retryAfterMs }
      : { type: 'not_delivered', message, isTemporary: error.kind === 'temporary', retryAfterMs: null };
  }
}

async function deliverOrThrow(input: Input): Promise<Event> {
  const { state, signal, secrets } = input;
  const { brief, delivery } = state;
  const upstream = await openUpstream(input);
  const { remote } = upstream.mirror;
  const refs = await upstream.mirror.listRefs();
  const hasForge = brief.deliver?.type === 'pull_request' || !!delivery.earlier?.pullRequest;
  const forge = hasForge ? await forgeOf(remote, signal) : null;
  const earlier = await stillOpen(delivery.earlier, refs, forge);
  const branch = brief.deliver?.branch ?? earlier?.branch ?? branchFor(state);

  const commit = await pushBranch(input, upstream, refs, branch, earlier);
  if (typeof commit !== 'string') return commit;
  const names = new ForgeNames(input.redis, repositoryKey(remote.url));
  await Promise.all([names.set(['branch', branch], state.id), names.set(['commit', commit], state.id)]);

  const { idea, issue } = earlier ?? { idea: brief.idea, issue: brief.deliver?.issue ?? null };
  const pushed: Pushed = { branch, commit, idea, issue, url: null, pullRequest: null };
  if (!forge || (brief.deliver?.type === 'branch' && (!earlier?.pullRequest || earlier.branch !== branch)))
    return { type: 'delivered', pushed };
  const ref = brief.repository?.ref;
  const base =
    ref && ref !== branch && refs.tips.has(`refs/heads/${ref}`) ? ref : (refs.defaultBranch ?? 'main');
  const { title, body, isDraft } = describePullRequest(viewJob(state), pushed);
  const { number, url } = await forge.putPullRequest({
    branch,
    base,
    isDraft,
    title: secrets.hide(title),
    body: secrets.hide(body),
  });
  return { type: 'delivered', pushed: { ...pushed, url, pullRequest: number } };
}

/** Null once the earlier job's branch is merged or gone. */
async function stillOpen(
  earlier: Pushed | null,
  { tips }: RemoteRefs,
  forge: Forge | null,
): Promise<Pushed | null> {
  const pull = earlier?.pullRequest ? await forge?.readPullRequest(earlier.pullRequest) : undefined;
  if (pull?.state === 'closed')
    throw new RemoteError(`This work builds on ${pull.url}, which was closed. Reopen it.`, 'refused');
  return earlier && pull?.state !== 'merged' && tips.has(`refs/heads/${earlier.branch}`) ? earlier : null;
}

function branchFor({ id, brief }: BuildState): string {
  const words =
    titleOf(brief.idea)
      .normalize('NFKD')
      .toLowerCase()
      .replace(/\p{M}/gu, '')
      .match(/[a-z\d]{1,20}/g) ?? [];
  return `crewline/${[...words.slice(0, 5), id.slice(-8)].join('-')}`;
}

/** Returns the pushed commit, or says that the work must first be rebased. */
async function pushBranch(
  input: Input,
  upstream: Upstream,
  refs: RemoteRefs,
  branch: string,
  earlier: Pushed | null,
): Promise<string | Event> {
  const { state, folder } = input;
  const { repository } = folder;
  const { mirror } = upstream;
  const { fork, rebases, upstream: verifiedOn } = state.delivery;
  const ref = state.brief.repository?.ref ?? null;
  const work = { repository, fork, result: state.verification.commit ?? '' };
  if (branch === refs.defaultBranch)
    throw new RemoteError(
      `${branch} is the default branch, which Crewline never pushes to. Cancel the job, and retry it with another --branch.`,
      'refused',
    );

  const tip = refs.tips.has(`refs/heads/${branch}`) ? await mirror.fetch(refs, branch) : null;
  const found = tip && (await findPushed(mirror, tip, work));
  if (found) return found;
  if (tip && branch !== earlier?.branch && branch !== ref)
    throw new RemoteError(
      `The branch ${branch} exists, and holds other work. Delete it, or cancel the job and retry it with another --branch.`,
      'refused',
    );

  const settled = !tip && rebases >= REBASES && verifiedOn && (await mirror.fetchCommit(verifiedOn));
  const onto = tip ?? (settled || (await mirror.fetch(refs, earlier?.branch ?? ref)));
  const tree = onto === verifiedOn ? null : (await importCommit(input, upstream, onto)).tree;
  if (tree && tree !== (await repository.treeOf(fork))) {
    const base = await repository.commitTree(tree, fork, "Take in the remote's changes", state.createdAt);
    return { type: 'base_moved', rebase: { upstream: onto, base, isOwnBranch: earlier !== null } };
  }
  return pushCommits(mirror, work, onto, branch, join(folder.scratch, 'delivery.git'));
}
