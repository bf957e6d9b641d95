import type { Job, Message } from '@crewline/contracts';
import { phaseStops } from './phase-stops.ts';

export function PhaseLine({ job, messages }: { job: Job; messages: Message[] }) {
  const { stops, at } = phaseStops(job, messages);
  return (
    <ol class="line" aria-label="Phases" data-status={job.status}>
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
