import {
  describeEvidence,
  describeSuite,
  verdictDetails,
  type CheckResult,
  type Job,
} from '@crewline/contracts';
import { Badge } from '../parts/badge.tsx';
import { Card, Empty } from '../parts/card.tsx';
import { link } from '../router.ts';

const SOURCES: Record<CheckResult['source'], string> = {
  user: 'Your check',
  task: 'Task',
  tester: "The tester's",
  coder: 'The coder of task',
  earlier: 'From the earlier job',
  project: "The project's own",
  install: 'Installing or building',
  run: 'Run command',
};

export function ChecksTab({ job }: { job: Job }) {
  const { requirements, checks, summary } = job.verification;
  const checked = requirements.filter(({ status }) => status === 'checked').length;
  return (
    <div class="stack wide">
      <TextsCard title="Verdict" texts={summary ? [summary] : []} />
      <Card title="Requirements" aside={<small>{`${checked} of ${requirements.length} checked`}</small>}>
        {requirements.length === 0 && <Empty>No requirements have been written.</Empty>}
        <ul class="verdicts">
          {requirements.map(({ id, text, tasks, checks: commands, status, evidence, missing }) => (
            <li key={id}>
              <Badge status={status} />
              <div>
                <p>
                  <strong>{id}</strong> {text}
                </p>
                {[missing ?? [], evidence.map(describeEvidence)].flat().map((line) => (
                  <p key={line}>
                    <small>{line}</small>
                  </p>
                ))}
                <small class="row">
                  {tasks.map((number) => (
                    <a key={number} href={link('jobs', job.id, 'tasks', number)}>
                      Task {number}
                    </a>
                  ))}
                  {commands.map((command) => (
                    <code key={command}>{command}</code>
                  ))}
                </small>
              </div>
            </li>
          ))}
        </ul>
      </Card>
      {verdictDetails(job).map(({ title, lines }) => (
        <TextsCard key={title} title={title} texts={lines} />
      ))}
      <Card title="Checks in a clean checkout">
        {checks.length === 0 && <Empty>No check has run.</Empty>}
        <ul class="verdicts">
          {checks.map(({ source, task, command, status, note, output }, index) => (
            <li key={index}>
              <Badge status={status} />
              <div>
                <p class="mono">{command}</p>
                <small>{[`${SOURCES[source]} ${task ?? ''}`.trim(), note].filter(Boolean).join(' · ')}</small>
                {output && (
                  <details open={status === 'failed'}>
                    <summary>Output</summary>
                    <pre>{output}</pre>
                  </details>
                )}
              </div>
            </li>
          ))}
        </ul>
      </Card>
      <TextsCard title="Before this job" texts={baselineLines(job)} />
    </div>
  );
}

function baselineLines({ baseline }: Job): string[] {
  if (baseline?.problem) return [baseline.problem];
  return baseline?.suites.map((suite) => `${suite.command}: ${describeSuite(suite)}.`) ?? [];
}

function TextsCard({ title, texts }: { title: string; texts: string[] }) {
  if (texts.length === 0) return null;
  return (
    <Card title={title}>
      {texts.map((text) => (
        <p key={text}>{text}</p>
      ))}
    </Card>
  );
}
