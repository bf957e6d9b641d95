import type { Change } from './change.ts';
import { statusOf, viewJob } from './job-view.ts';
import type { JobState } from './state.ts';

/** The waits between a webhook's attempts: about nine hours in all. */
const RETRY_SECONDS = [1, 2, 5, 15, 60, 300, 1_800, 7_200, 21_600];

/** Adds a webhook, in the same commit, when the job has come to its end or to need a person. */
export function noticeChange(change: Change, before: JobState): void {
  const { state } = change;
  if (!state.brief.webhook) return;
  const status = statusOf(state);
  const situation = (of: JobState) =>
    statusOf(of) === 'input_required' ? of.inputs[0]?.request.id : statusOf(of);
  if (status === 'queued' || status === 'running' || situation(state) === situation(before)) return;
  const body = JSON.stringify({
    type: `job.${status}`,
    timestamp: new Date(change.now).toISOString(),
    data: viewJob(state),
  });
  state.notices.push({ lane: `notice-${state.seq}`, body, attempts: 0, notBefore: 0 });
}

export function noticeTried(change: Change, lane: string, error: string | null, mayRetry: boolean): void {
  const { state } = change;
  const notice = state.notices.find((candidate) => candidate.lane === lane);
  const seconds = error !== null && mayRetry && notice && RETRY_SECONDS[notice.attempts++];
  state.noticeError = error;
  if (notice && seconds) notice.notBefore = change.now + seconds * 1000;
  else state.notices = state.notices.filter((other) => other !== notice);
}
