import type { FailureCode, FinalStatus, Reason } from '@crewline/contracts';
import { stopRun } from '../runs/runs.ts';
import type { Change } from './change.ts';
import { viewJob } from './job-view.ts';
import { isEnded } from './lookups.ts';

/** Every open call gets its result and every open task ends, before the job's last message. */
export function endJob(change: Change, status: FinalStatus, reason: Reason<FailureCode> | null = null): void {
  const { state } = change;
  const why = `The job ${status === 'cancelled' ? 'was cancelled' : 'ended'} first.`;
  for (const run of Object.values(state.runs)) stopRun(change, run, why);
  const build = state.kind === 'build' ? state : null;
  for (const task of build?.tasks ?? []) if (!isEnded(task.stage)) task.stage = 'cancelled';
  state.cancels++;
  state.inputs = [];
  state.pause = null;
  state.ending = { status, reason, at: change.now };

  const verification = build?.verification.status ?? 'pending';
  const summary = build && viewJob(build).verification.summary;
  change.announce(summary ?? 'Cancelled.', { event: 'job_ended', status, reason, verification });
}
