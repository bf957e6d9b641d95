// The writes that go with a commit to update the lists of jobs, and to expire a finished job's keys.
import { isDeleted, owesWebhook, statusOf, type JobState } from '@crewline/pipeline';
import type { Write } from './commit.ts';
import { keys, type ListFilter } from './keys.ts';

/** Long enough for readers that are midway through a finished job's log. */
const ARCHIVED_SECONDS = 300;

function listingsOf(state: JobState): string[] {
  const filters: ListFilter[] = state.kind === 'conversation' ? ['conversations'] : [null, statusOf(state)];
  if (state.kind === 'build' && state.thread) filters.push(`after-${state.thread}`);
  return filters.flatMap((filter) => [keys.index(null, filter), keys.index(state.owner, filter)]);
}

export function indexWrites(before: JobState | undefined, after: JobState): Write[] {
  const from = before ? listingsOf(before) : [];
  const to = listingsOf(after);
  const remove = (key: string): Write => ['ZREM', key, after.id];
  if (isDeleted(after)) return [...new Set([...from, ...to])].map(remove);
  return [
    ...from.filter((key) => !to.includes(key)).map(remove),
    ...to.filter((key) => !from.includes(key)).map((key): Write => ['ZADD', key, 0, after.id]),
  ];
}

export function expiryWrites(before: JobState | undefined, after: JobState): Write[] {
  const isDone = (state?: JobState) => state?.archive === 'written' && !owesWebhook(state);
  const own = [keys.job(after.id), keys.log(after.id)];
  const histories = [
    keys.pictures(after.id),
    ...Object.keys(after.runs).map((runId) => keys.history(after.id, runId)),
  ];
  const unlink = (key: string): Write => ['UNLINK', key];
  if (after.archive === 'deleted') return [...own, ...histories].map(unlink);
  if (isDone(before) === isDone(after)) return [];
  if (isDone(before)) return own.map((key) => ['PERSIST', key]);
  return [...own.map((key): Write => ['EXPIRE', key, ARCHIVED_SECONDS]), ...histories.map(unlink)];
}
