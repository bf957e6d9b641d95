// While a model is down or its quota is spent, the whole fleet uses the fallback that the agent names.
import type { Run, StepEvent, StepOutcome } from '@crewline/pipeline';
import type { MeteredModel } from './metered-model.ts';

/** How long the fallback answers before the first model is tried again. */
const OUTAGE_SECONDS = 300;
/** One or two failed requests are not an outage. */
const RESENDS_BEFORE_OUTAGE = 2;

export async function withFallback(
  first: MeteredModel,
  fallback: MeteredModel,
  run: Run,
  takeTurn: (model: MeteredModel) => Promise<StepOutcome>,
): Promise<StepOutcome> {
  const [firstName, fallbackName] = [first, fallback].map(({ settings }) => settings.endpoint.model);
  const switched = (cause: string | null): StepEvent => ({
    type: 'model_switched',
    isOnFallback: cause !== null,
    message:
      cause === null
        ? `${run.agent} goes back from the fallback ${fallbackName} to ${firstName}.`
        : `The fallback ${fallbackName} takes over from ${firstName} for ${run.agent}. ${cause}`,
  });

  const outage = await first.memory.outage();
  if ((outage !== null) !== !!run.isOnFallback) return { event: switched(outage) };
  if (outage !== null) {
    const outcome = await takeTurn(fallback);
    const { event } = outcome;
    // Going back while the fallback's failures are still being counted would start the count again, for ever.
    if (event.type === 'setback')
      await first.memory.beginOutage(outage, OUTAGE_SECONDS + Math.ceil(event.waitMs / 1000));
    if (event.type !== 'paused' || !event.reason.code.startsWith('model_')) return outcome;
    // A resume then begins with the first model.
    await first.memory.endOutage();
    const message = `The fallback ${fallbackName} failed too. ${event.reason.message} Before it, ${firstName}: ${outage}`;
    return { ...outcome, event: { ...event, reason: { ...event.reason, message } } };
  }

  const outcome = await takeTurn(first);
  const cause = outageIn(outcome.event, run);
  if (cause === null) return outcome;
  await first.memory.beginOutage(cause, OUTAGE_SECONDS);
  return { ...outcome, event: switched(cause) };
}

function outageIn(event: StepEvent, { setbacks }: Run): string | null {
  if (event.type === 'paused')
    return ['model_quota', 'model_unavailable'].includes(event.reason.code) ? event.reason.message : null;
  const isDown =
    event.type === 'setback' && event.remedy === 'resend' && (setbacks.resend ?? 0) >= RESENDS_BEFORE_OUTAGE;
  return isDown ? event.message.replace(/ Trying again in \d+ s\.$/, '') : null;
}
