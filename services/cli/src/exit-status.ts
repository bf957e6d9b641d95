import type { Conversation, Job } from '@crewline/contracts';

export const EXIT = { ok: 0, failed: 1, usage: 2, waiting: 3, unverified: 4 } as const;

export function exitStatus(job: Job | Conversation): number {
  const { status, reason } = job;
  if (status === 'succeeded' && job.verification.status !== 'passed') return EXIT.unverified;
  if (reason?.code === 'model_not_configured') return EXIT.usage;
  if (status === 'failed' || status === 'cancelled' || (status === 'idle' && reason)) return EXIT.failed;
  return status === 'paused' || status === 'input_required' ? EXIT.waiting : EXIT.ok;
}
