import { describeCount, type JobTask } from '@crewline/contracts';
import { Badge } from '../parts/badge.tsx';

const MEASURES: Record<string, (attempt: JobTask['attempts'][number]) => number | undefined> = {
  Failing: ({ score }) => score?.failing,
  Unproven: ({ score }) => score?.unproven,
  Passing: ({ score }) => score?.passing,
  'Lines changed': ({ score }) => score?.changedLines,
  Tokens: ({ usage }) => usage.totalTokens,
};

export function Attempts({ task: { attempts, number } }: { task: JobTask }) {
  const shown = (count: number | undefined) => (count === undefined ? '–' : describeCount(count));
  return (
    <div
      class="scrolls"
      role="group"
      aria-label={`The attempts at task ${number}, side by side`}
      tabIndex={0}
    >
      <table class="numbers">
        <thead>
          <tr>
            <th scope="col">Attempt</th>
            {attempts.map((attempt) => (
              <th key={attempt.number} scope="col">
                {attempt.number} <Badge status={attempt.status} />
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {Object.entries(MEASURES).map(([name, measure]) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              {attempts.map((attempt) => (
                <td key={attempt.number}>{shown(measure(attempt))}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
