import type { CheckResult } from '@crewline/contracts';
import { Badge } from '../parts/badge.tsx';
import { Output } from '../parts/card.tsx';

function whose({ source, task }: CheckResult): string {
  const words: Record<CheckResult['source'], string> = {
    user: 'Your check',
    task: `Task ${task}'s`,
    tester: "The tester's",
    coder: "A coder's",
    earlier: 'From the earlier job',
    project: "The project's own",
    install: 'Installing or building',
    run: 'The run command',
  };
  return words[source];
}

export function CheckList({ checks }: { checks: CheckResult[] }) {
  return (
    <ul class="verdicts">
      {checks.map((check, index) => (
        <li key={index}>
          <div class="row apart">
            <small>{[whose(check), check.note].filter(Boolean).join(' · ')}</small>
            <Badge status={check.status} />
          </div>
          <p class="mono">{check.command}</p>
          {check.output.trim() && (
            <details open={check.status === 'failed'}>
              <summary>Output</summary>
              <Output text={check.output} />
            </details>
          )}
        </li>
      ))}
    </ul>
  );
}
