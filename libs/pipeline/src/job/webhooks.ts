import type { BuildChange } from './change.ts';
import { statusOf, viewJob } from './job-view.ts';
import type { JobState } from './state.ts';

/** The waits between a webhook's attempts: about nine hours in all. */
const RETRY_SECONDS = [1, 2, 5, 15, 60, 300, 1_800, 7_200, 21_600];

/** Adds a webhook, in the same commit, when the job has come to its end or to need a person. */
export function queueWebhook({ state, now }: BuildChange, before: JobState): void {
  if (!state.brief.webhook) return;
  const status = statusOf(state);
  const situation = (of: JobState) =>
    statusOf(of) === 'input_required' ? of.inputs[0]?.request.id : statusOf(of);
  if (status === 'queued' || status === 'running' || situation(state) === situation(before)) return;
  const body = JSON.stringify({
    type: `job.${status}`,
    timestamp: new Date(now).toISOString(),
    data: viewJob(state),
  });
  state.webhooks.push({ lane: `webhook-${state.seq}`, body, attempts: 0, notBefore: 0 });
}

export function webhookTried(
  { state, now }: BuildChange,
  lane: string,
  error: string | null,
  mayRetry: boolean,
): void {
  const webhook = state.webhooks.find((candidate) => candidate.lane === lane);
  const seconds = error !== null && mayRetry && webhook && RETRY_SECONDS[webhook.attempts++];
  state.webhookError = error;
  if (webhook && seconds) webhook.notBefore = now + seconds * 1000;
  else state.webhooks = state.webhooks.filter((other) => other !== webhook);
}
