// The jobs of one pull request form a line. Only one runs at a time, and together they have one budget.
import { jobRequestSchema, plural } from '@crewline/contracts';
import { statusOf, totalUsage, type BuildState } from '@crewline/pipeline';
import { setTimeout as sleep } from 'node:timers/promises';
import { typeidUnboxed } from 'typeid-js';
import { ADMIN } from '../access.ts';
import { budgetFor, draftJob, startJob } from '../post-job.ts';
import { HttpProblem } from '../problem.ts';
import { ignored, tell, type Outcome, type Scene } from './scene.ts';

/** A forge waits about ten seconds for its answer. */
const PATIENCE_MS = 7_000;

/** `pusher` is the job that has pushed the branch or the commit that the event is about. */
export async function followUp(scene: Scene, pusher: string, request: string): Promise<Outcome> {
  const { gateway, event, forge, names } = scene;
  const deadline = Date.now() + PATIENCE_MS;
  let job = await afterDelivery(scene, pusher, deadline);
  const pushed = job?.delivery.pushed;
  if (!job || !pushed?.pullRequest) return ignored('No job with a pull request is kept for this branch.');
  const pull = await forge.readPullRequest(pushed.pullRequest);
  if (pull.state !== 'open' || (event.type === 'ci_failed' && pull.headCommit !== event.commit))
    return ignored('The pull request is closed, or has moved on from this commit.');

  const on = { type: 'pull_request', number: pull.number } as const;
  const note = `${request}\n\n(${event.id})`;
  for (;;) {
    const { id, brief, steering } = job;
    if (brief.trigger?.event === event.id || steering.includes(note))
      return tell(scene, on, { job: id, outcome: `Crewline works on this in job \`${id}\`.` });
    if (!job.ending) {
      await gateway.jobs.command(id, ADMIN, { type: 'steer', text: note });
      const pause = statusOf(job) === 'paused' ? `, which is paused (${job.pause?.code})` : '';
      return tell(scene, on, { job: id, outcome: `Crewline passed this on to job \`${id}\`${pause}.` });
    }
    const next = await names.claim(['after', id], typeidUnboxed('job'));
    const successor: BuildState | string =
      (await afterDelivery(scene, next, deadline)) ?? (await startRound(scene, job, next, request, on));
    if (typeof successor === 'string') return tell(scene, on, ignored(successor));
    job = successor;
  }
}

/** A job that is pushing hears no more, and is about to end. */
async function afterDelivery({ gateway }: Scene, id: string, deadline: number): Promise<BuildState | null> {
  for (;;) {
    const job = await gateway.jobs.lookUp(id, ADMIN);
    if (!job || job.ending || job.stage.kind !== 'delivering') return job;
    if (Date.now() > deadline)
      throw new HttpProblem(503, 'job_delivering', `Job ${id} is still pushing. Send this event again.`);
    await sleep(200);
  }
}

/** Returns the job with this id, or why there is to be none. */
async function startRound(
  { gateway, rules, event }: Scene,
  parent: BuildState,
  id: string,
  idea: string,
  on: { type: 'pull_request'; number: number },
): Promise<BuildState | string> {
  const poster = { gateway, caller: { name: parent.owner, seesAll: false } };
  const { round = 0, spent: before = { tokens: 0, usd: 0 } } = parent.brief.trigger ?? {};
  const { totalTokens, costUsd } = totalUsage(parent);
  const spent = { tokens: before.tokens + totalTokens, usd: before.usd + (costUsd ?? 0) };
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
