// What each step tells the process's log, the metrics and the trace.
import { inSpan, metrics, type Logger } from '@crewline/telemetry';
import type { StepHandler } from './step-loop.ts';

/** The other events are logged only at the level debug. */
const NOTABLE_EVENTS = ['paused', 'run_failed', 'setback', 'verified', 'finalised', 'deleted', 'undone'];

export function observed(handle: StepHandler, logger: Logger): StepHandler {
  return async (context) => {
    const { state, step } = context;
    const { queue, kind } = step;
    const agent = state.runs[step.lane]?.agent;
    const ids = { jobId: state.id, runId: step.lane, stepId: step.id };
    const attributes = {
      'crewline.job.id': state.id,
      'crewline.run.id': step.lane,
      'crewline.step.id': step.id,
    };
    const stopTimer = metrics.stepDuration.startTimer({ queue, kind });
    try {
      const name = agent ? `${kind} ${agent}` : kind;
      const outcome = await inSpan({ jobId: state.id, name, attributes }, () => handle(context));
      const { type: event } = outcome.event;
      const ms = Math.round(stopTimer() * 1000);
      logger[NOTABLE_EVENTS.includes(event) ? 'info' : 'debug'](
        { ...ids, event, ms, status: state.ending?.status },
        'step done',
      );
      return outcome;
    } catch (error) {
      metrics.stepErrors.inc({ queue, kind });
      throw error;
    }
  };
}
