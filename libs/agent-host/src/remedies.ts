// Each way in which a model call can fail has one remedy, and each remedy has a bound.
import { isPause, plural, type FailureCode, type PauseCode, type Reason } from '@crewline/contracts';
import { LONGEST_WAIT_MS, type ModelOutcome } from '@crewline/model';
import type { Remedy, Run, StepEvent } from '@crewline/pipeline';

type Failure = Exclude<ModelOutcome, { kind: 'reply' }>;

export function backoffMs(failures = 0): number {
  return Math.round(Math.min(500 * 2 ** failures, 30_000) * (0.75 + Math.random() / 4));
}

export function stopEvent(reason: Reason<PauseCode | FailureCode>): StepEvent {
  return isPause(reason)
    ? { type: 'paused', reason }
    : { type: 'run_failed', reason: reason as Reason<FailureCode> };
}

/** `windowTokens` is the run's window for its next request, should this one have been too large. */
export function remedyFor(failure: Failure, run: Run, retries: number, windowTokens?: number): StepEvent {
  if (failure.kind === 'aborted') return { type: 'yielded' };
  if (failure.kind === 'stop') return stopEvent(failure.reason);

  const bounds: Record<Remedy, [most: number, code: PauseCode | FailureCode, advice: string]> = {
    wait: [100, 'model_unavailable', 'Check your plan with the provider, then resume.'],
    resend: [
      retries,
      'model_unavailable',
      'Resume when the endpoint answers again; `crewline doctor` tests it.',
    ],
    adapt: [12, 'model_unavailable', 'Choose another model or endpoint, then resume.'],
    shrink: [6, 'context_overflow', 'Use a model or a plan that takes larger requests, or a smaller idea.'],
    correct: [3, 'no_output', 'Use a stronger model, or raise its output cap.'],
  };
  const { kind: remedy, message } = failure;
  const [most, code, advice] = bounds[remedy];
  const count = run.setbacks[remedy] ?? 0;
  if (count >= most)
    return stopEvent({
      code,
      message: `${message} Gave up after ${plural(count + 1, 'attempt')}. ${advice}`,
    });

  const waitMs = 'waitMs' in failure ? (failure.waitMs ?? backoffMs(count)) : 0;
  if (waitMs > LONGEST_WAIT_MS) {
    const time = new Date(Date.now() + waitMs).toISOString();
    return stopEvent({
      code: remedy === 'wait' ? 'model_quota' : code,
      message: `${message} Resume after ${time}.`,
    });
  }
  return {
    type: 'setback',
    remedy,
    message: waitMs > 0 ? `${message} Trying again in ${Math.ceil(waitMs / 1000)} s.` : message,
    waitMs,
    note: failure.kind === 'correct' ? failure.note : undefined,
    windowTokens: remedy === 'shrink' ? windowTokens : undefined,
  };
}
