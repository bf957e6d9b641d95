import * as z from 'zod';

/** A person can fix the cause and resume the job. */
export const pauseCodes = [
  'budget_exhausted',
  'price_unknown',
  'model_auth',
  'model_quota',
  'model_not_found',
  'model_unavailable',
  'model_not_configured',
  'sandbox_unavailable',
  'setup_failed',
  'repository_unavailable',
  'delivery_refused',
  'interrupted',
] as const;

export const failureCodes = [
  'checks_failed',
  'max_turns',
  'no_progress',
  'no_output',
  'cannot_build',
  'model_refused',
  'context_overflow',
  'hook_failed',
  'bad_project_file',
  'bad_repository',
  'step_crashed',
] as const;

/** These only explain a wait. */
export const waitCodes = [
  'rate_limited',
  'model_retry',
  'delivery_retry',
  'no_worker',
  'workers_busy',
  'storage_full',
  'storage_missing',
] as const;

export type PauseCode = (typeof pauseCodes)[number];
export type FailureCode = (typeof failureCodes)[number];
export type WaitCode = (typeof waitCodes)[number];

export const reasonSchema = z.object({
  code: z.enum([...pauseCodes, ...failureCodes, ...waitCodes]),
  message: z.string(),
});

export interface Reason<Code = PauseCode | FailureCode | WaitCode> {
  code: Code;
  message: string;
}

export function isPause(reason: Reason): reason is Reason<PauseCode> {
  return pauseCodes.some((code) => code === reason.code);
}
