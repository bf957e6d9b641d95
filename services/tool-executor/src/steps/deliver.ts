// Each run first looks at what the remote already has, so a kill at any point leaves one branch and one pull request.
import { ForgeError } from '@crewline/forges';
import { viewJob, type Pushed, type StepEvent } from '@crewline/pipeline';
import { describePullRequest, forgeOf, RemoteError } from '@crewline/remotes';
import { pushBranch, type PushInput } from '../push-branch.ts';
import { openUpstream } from '../upstream.ts';

type Event = StepEvent<'deliver'>;

/** The push is committed before the pull request is asked for, so a job that stops between them knows its branch. */
export async function deliver(input: PushInput): Promise<Event> {
  const { pushed } = input.state.delivery;
  try {
    return await (pushed ? propose(input, pushed) : pushBranch(input));
  } catch (error) {
    if (!(error instanceof RemoteError || error instanceof ForgeError)) throw error;
    const message = input.secrets.hide(error.message);
    return error instanceof ForgeError
      ? { type: 'not_delivered', message, isTemporary: error.isTemporary, retryAfterMs: error.retryAfterMs }
      : { type: 'not_delivered', message, isTemporary: error.kind === 'temporary', retryAfterMs: null };
  }
}

async function propose(input: PushInput, pushed: Pushed): Promise<Event> {
  const { state, signal, secrets } = input;
  const { branch, commit } = pushed;
  const { mirror } = await openUpstream(input);
  const { tips, defaultBranch } = await mirror.listRefs();
  const ref = state.brief.repository?.ref;
  const { title, body, isDraft } = describePullRequest(viewJob(state), pushed);
  const forge = await forgeOf(mirror.remote, signal);
  const { number, url } = await forge.putPullRequest({
    branch,
    commit,
    base: ref && ref !== branch && tips.has(`refs/heads/${ref}`) ? ref : (defaultBranch ?? 'main'),
    title: secrets.hide(title),
    body: secrets.hide(body),
    isDraft,
    // The branch that the job began from is the user's, and so may its pull request be.
    isGuest: branch === ref,
  });
  return { type: 'proposed', number, url };
}
