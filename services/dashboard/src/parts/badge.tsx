import type { CheckResult, Job, JobStatus, JobTask, RequirementVerdict } from '@crewline/contracts';

type Status =
  | JobStatus
  | JobTask['status']
  | RequirementVerdict['status']
  | CheckResult['status']
  | JobTask['attempts'][number]['status']
  | 'idle'
  | 'verified'
  | 'unverified';

const LOOKS: Record<Status, [words: string, tone: 'good' | 'bad' | 'warn' | 'busy' | 'calm']> = {
  queued: ['Queued', 'calm'],
  idle: ['Idle', 'calm'],
  waiting: ['Waiting', 'calm'],
  running: ['Running', 'busy'],
  input_required: ['Needs you', 'warn'],
  paused: ['Paused', 'warn'],
  succeeded: ['Succeeded', 'good'],
  verified: ['Verified', 'good'],
  unverified: ['Built but not verified', 'warn'],
  failed: ['Failed', 'bad'],
  cancelled: ['Cancelled', 'calm'],
  won: ['Won', 'good'],
  lost: ['Lost', 'calm'],
  stopped: ['Stopped', 'calm'],
  skipped: ['Skipped', 'calm'],
  checked: ['Checked', 'good'],
  unchecked: ['Unchecked', 'warn'],
  passed: ['Passed', 'good'],
  not_checked: ['Not checked', 'warn'],
  failed_before: ['Failed before', 'warn'],
};

export const statusWords = (status: Status) => LOOKS[status][0];
export const toneOf = (status: Status) => LOOKS[status][1];

export function verdictOf({ status, verification }: Job): Status {
  if (status !== 'succeeded') return status;
  return verification.status === 'passed' ? 'verified' : 'unverified';
}

/** No task moves while its job is paused. */
export function taskStatus(job: Job, { status }: JobTask): Status {
  return status === 'running' && job.status === 'paused' ? 'paused' : status;
}

export function Badge({ status }: { status: Status }) {
  return (
    <span class="badge" data-tone={toneOf(status)}>
      {statusWords(status)}
    </span>
  );
}

/** A sender or a receiver, in its own colour. */
export function Party({ name, task }: { name: string; task?: unknown }) {
  return (
    <span class="party" data-party={name}>
      {name === 'coder' && typeof task === 'number' ? `coder ${task}` : name}
    </span>
  );
}
