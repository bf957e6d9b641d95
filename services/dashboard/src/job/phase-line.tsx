import type { Job, Message } from '@crewline/contracts';

/** The job's phases as stations on a line, then the coders' tasks and the final checks. */
export function PhaseLine({ job, messages }: { job: Job; messages: Message[] }) {
  const { phases, phase, tasks, status } = job;
  const isLastPhase = phase === phases.at(-1);
  const latest = messages.findLast(
    ({ metadata: { event } }) =>
      event === 'verifying' || event === 'repair_started' || event === 'phase_started',
  );
  const isChecking = isLastPhase && latest?.metadata.event === 'verifying';
  const hasCoders = phases.at(-1) === 'planner';
  const stops = [...phases, ...(hasCoders ? ['coder'] : []), 'checks'];

  function position(): number {
    if (isChecking) return stops.length - 1;
    return phases.indexOf(phase) + (hasCoders && isLastPhase && tasks.length > 0 ? 1 : 0);
  }
  const at = position();
  return (
    <ol class="line" aria-label="Phases" data-status={status}>
      {stops.map((name, index) => (
        <li
          key={index}
          data-party={name}
          class={index < at ? 'passed' : undefined}
          aria-current={index === at ? 'step' : undefined}
        >
          {name}
        </li>
      ))}
    </ol>
  );
}
