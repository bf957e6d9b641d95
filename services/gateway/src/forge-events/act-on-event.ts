// A label on an issue starts a job. A review or a failed CI run on its pull request starts a follow-up.
import { clipText, jobRequestSchema, limits } from '@crewline/contracts';
import type { ForgeEvent } from '@crewline/forges';
import { forgeOf, issueAsIdea, operatorsReach, repositoryKey } from '@crewline/remotes';
import { ForgeNames } from '@crewline/runtime';
import { isOnHost, type GitHostConfig } from '@crewline/settings';
import { typeidUnboxed } from 'typeid-js';
import type { Gateway } from '../gateway.ts';
import { draftJob, startJob } from '../post-job.ts';
import { followUp } from './follow-up.ts';
import { ignored, commentOnce, type Outcome, type EventContext } from './event-context.ts';

type ContextOf<Type> = EventContext<Extract<ForgeEvent, { type: Type }>>;

const NO_WRITER = 'Only people with write access can start a job.';
const clip = (text: string) => clipText(text, limits.replyCharacters - 1_000);

export async function actOnEvent(
  gateway: Gateway,
  host: GitHostConfig,
  rules: EventContext['rules'],
  event: ForgeEvent,
): Promise<Outcome> {
  const url = event.repositoryUrl;
  const remote = isOnHost(host, url) && operatorsReach(gateway.settings, rules.key)(url);
  if (!remote)
    return ignored(`The repository is not under ${host.url}, or the key ${rules.key} may not use it.`);
  const names = new ForgeNames(gateway.redis, repositoryKey(url));
  const earlier = await names.get('event', event.id);
  if (earlier) return { job: earlier, outcome: 'This event has been acted on before.' };

  const context = { gateway, rules, names, forge: await forgeOf(remote, gateway.stopping) };
  const outcome = await (event.type === 'labelled'
    ? labelled({ ...context, event })
    : event.type === 'commented'
      ? commented({ ...context, event })
      : ciFailed({ ...context, event }));
  if (outcome.job) await names.set(['event', event.id], outcome.job);
  return outcome;
}

async function labelled(context: ContextOf<'labelled'>): Promise<Outcome> {
  const { gateway, rules, event, forge, names } = context;
  if (!event.labels.includes(rules.label)) return ignored(`Only the label ${rules.label} starts a job.`);
  if (!(await forge.canWrite(event.user))) return ignored(NO_WRITER);
  const request = jobRequestSchema.parse({
    idea: issueAsIdea(await forge.readIssue(event.issue)),
    approval: 'auto',
    pipeline: rules.pipeline,
    budget: rules.budget,
    repository: { url: event.repositoryUrl },
    deliver: { type: 'pull_request', issue: event.issue },
  });
  const on = { type: 'issue', number: event.issue } as const;
  const trigger = { event: event.id, on, round: 0, spent: { tokens: 0, usd: 0 } };
  const poster = { gateway, caller: { name: rules.key, seesAll: false } };
  const id = await names.claim(['label', event.id], typeidUnboxed('job'));
  if (!(await gateway.jobs.lookUp(id, poster.caller)))
    await startJob(poster, id, (job) => draftJob(poster, request, job, trigger));
  return commentOnce(context, on, { job: id, outcome: `Crewline started job \`${id}\`.` });
}

async function commented(context: ContextOf<'commented'>): Promise<Outcome> {
  const { event, forge, names } = context;
  const pull = await forge.readPullRequest(event.pullRequest);
  const job = !pull.isFromFork && pull.state === 'open' && (await names.get('branch', pull.branch));
  if (!job) return ignored('This is not an open pull request of Crewline.');
  if (!(await forge.canWrite(event.user))) return ignored(NO_WRITER);
  const review = (await forge.readReview(event)).trim();
  if (!review) return ignored('The review asks for nothing.');
  return followUp(context, job, `Act on the review by ${event.user}\n\n${clip(review)}`);
}

/** Only those who can write may report a commit's status, so the forge has already checked the sender. */
async function ciFailed(context: ContextOf<'ci_failed'>): Promise<Outcome> {
  const { event, forge, names } = context;
  const job = await names.get('commit', event.commit);
  if (!job) return ignored('Crewline did not push this commit.');
  const failures = await forge.failedChecks(event.commit);
  if (!failures) return ignored('No check of this commit fails now.');
  return followUp(
    context,
    job,
    `Fix the failed CI run\n\nThese checks failed on the pull request:\n${clip(failures)}`,
  );
}
