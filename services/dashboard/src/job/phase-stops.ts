import type { Job, Message } from '@crewline/contracts';

/** The job's phases, with the coders after the planner and the final checks at the end, and where the job is now. */
export function phaseStops(
  { phases, phase, planningPhase, tasks }: Job,
  messages: Message[],
): { stops: string[]; at: number } {
  const stops = [...phases.flatMap((name) => (name === planningPhase ? [name, 'coder'] : name)), 'checks'];
  const latest = messages.findLast(
    ({ metadata: { event } }) =>
      event === 'verifying' || event === 'repair_started' || event === 'phase_started',
  );
  if (phase === phases.at(-1) && latest?.metadata.event === 'verifying')
    return { stops, at: stops.length - 1 };
  const [index, planning] = [phases.indexOf(phase), phases.findIndex((name) => name === planningPhase)];
  const hasReachedCoders = index === planning ? tasks.length > 0 : planning >= 0 && index > planning;
  return { stops, at: index + Number(hasReachedCoders) };
}
