// The jobs of one pull request form a chain. Only one runs at a time, and together they have one budget.
import { budgetedTokens, jobRequestSchema, plural } from '@crewline/contracts';
import { hasUncheckedWork, Refusal, totalUsage, type BuildState } from '@crewline/pipeline';
import { setTimeout as sleep } from 'node:timers/promises';
import { typeidUnboxed } from 'typeid-js';
import { ADMIN } from '../access.ts';
import { budgetFor, draftJob, startJob } from '../post-job.ts';
import { ignored, commentOnce, type Outcome, type EventContext } from './event-context.ts';

/** A forge waits about ten seconds for its answer. */
const MAX_WAIT_MS = 7_000;

/** `pusher` is the job that has pushed the branch or the commit that the event is about. */
export async function followUp(context: EventContext, pusher: string, request: string): Promise<Outcome> {
  const { event, forge, names } = context;
  const deadline = Date.now() + MAX_WAIT_MS;
  const first = await afterPush(context, pusher, deadline);
  const number = first?.delivery.pushed?.pullRequest ?? (event.type === 'commented' && event.pullRequest);
  if (!first || !number) return ignored('No job with a pull request is kept for this branch.');
  const pull = await forge.readPullRequest(number);
  if (pull.state !== 'open' || (event.type === 'ci_failed' && pull.headCommit !== event.commit))
    return ignored('The pull request is closed, or has moved on from this commit.');

  const on = { type: 'pull_request', number } as const;
  const note = `${request}\n\n(${event.id})`;
  // `parent` is the latest job whose work can be built on.
  for (let [job, parent] = [first, first]; ;) {
    const { id, brief, steering, pause } = job;
    if (brief.trigger?.event === event.id || steering.includes(note))
      return commentOnce(context, on, { job: id, outcome: `Crewline works on this in job \`${id}\`.` });
    const paused = pause ? `, which is paused (${pause.code})` : '';
    let next: BuildState | string | null;
    if (job.ending) {
      if (!hasUncheckedWork(job)) parent = job;
      const nextId = await names.claim(['after', id], typeidUnboxed('job'));
      next =
        (await afterPush(context, nextId, deadline)) ??
        (await startRound(context, job, parent, nextId, request, on));
    } else if (await steer(context, id, note)) {
      return commentOnce(context, on, {
        job: id,
        outcome: `Crewline passed this on to job \`${id}\`${paused}.`,
      });
    } else {
      next =
        Date.now() < deadline && !pause
          ? await sleep(200).then(() => afterPush(context, id, deadline))
          : null;
    }
    next ??= `Crewline cannot take this up while it waits for job \`${id}\`${paused}. Say it again once that has ended.`;
    if (typeof next === 'string') return commentOnce(context, on, ignored(next));
    job = next;
  }
}

/** False if the job takes no more steering notes. */
async function steer({ gateway }: EventContext, id: string, text: string): Promise<boolean> {
  try {
    await gateway.jobs.command(id, ADMIN, { type: 'steer', text, isOnce: true });
    return true;
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}

/** A job that is pushing is about to end, and is worth a short wait. */
async function afterPush(
  { gateway }: EventContext,
  id: string,
  deadline: number,
): Promise<BuildState | null> {
  for (;;) {
    const job = await gateway.jobs.lookUp(id, ADMIN);
    if (!job || job.ending || job.pause || job.stage.kind !== 'delivering' || Date.now() > deadline)
      return job;
    await sleep(200);
  }
}

/** Returns the job with this id, or why there is to be none. */
async function startRound(
  { gateway, rules, event }: EventContext,
  latest: BuildState,
  parent: BuildState,
  id: string,
  idea: string,
  on: { type: 'pull_request'; number: number },
): Promise<BuildState | string> {
  const poster = { gateway, caller: { name: parent.owner, seesAll: false } };
  const { round = 0, spent: before = { tokens: 0, usd: 0 } } = latest.brief.trigger ?? {};
  const usage = totalUsage(latest);
  const spent = { tokens: before.tokens + budgetedTokens(usage), usd: before.usd + (usage.costUsd ?? 0) };
  const whole = budgetFor(poster, rules.budget);
  const budget = {
    tokens: whole.tokens - spent.tokens,
    usd: whole.usd === null ? undefined : whole.usd - spent.usd,
  };
  if (round >= rules.maxRounds)
    return `Crewline does nothing more here: this pull request has had its ${plural(rules.maxRounds, 'round')}.`;
  if (budget.tokens <= 0 || (budget.usd ?? 1) <= 0)
    return 'Crewline does nothing more here: this pull request has spent its budget.';

  const request = jobRequestSchema.parse({
    idea,
    approval: 'auto',
    parent: parent.id,
    budget,
    deliver: { type: 'pull_request' },
  });
  const trigger = { event: event.id, on, round: round + 1, spent };
  return startJob(poster, id, (job) => draftJob(poster, request, job, trigger));
}
