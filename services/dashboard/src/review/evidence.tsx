import {
  describeEvidence,
  describeSuite,
  plural,
  verdictDetails,
  type CheckResult,
  type Job,
  type RequirementVerdict,
} from '@crewline/contracts';
import { Badge } from '../parts/badge.tsx';
import { Card, Empty, Output } from '../parts/card.tsx';
import { Attempts } from './attempts.tsx';
import { CheckList } from './check-list.tsx';

export function Evidence({ job }: { job: Job }) {
  const { requirements, checks } = job.verification;
  const checked = requirements.filter(({ status }) => status === 'checked').length;
  const contested = job.tasks.filter(({ attempts }) => attempts.length > 0);
  return (
    <>
      {requirements.length > 0 && (
        <Card title="Requirements" aside={<small>{`${checked} of ${requirements.length} checked`}</small>}>
          <ul class="verdicts">
            {requirements.map((requirement) => (
              <Requirement key={requirement.id} {...requirement} results={checks} />
            ))}
          </ul>
        </Card>
      )}
      <BeforeAndNow job={job} />
      {verdictDetails(job).map(({ title, lines }) => (
        <Card key={title} title={title}>
          <ul class="plain">
            {lines.map((line, index) => (
              <li key={index}>{line}</li>
            ))}
          </ul>
        </Card>
      ))}
      {contested.map((task) => (
        <Card key={task.number} title={`Attempts at task ${task.number}`}>
          <Attempts task={task} />
        </Card>
      ))}
      <Card title="Checks in a clean checkout">
        {checks.length === 0 ? <Empty>No check has run.</Empty> : <CheckList checks={checks} />}
      </Card>
    </>
  );
}

/** The checks that are one of these tests, and else the suites that printed one, or else all suites. */
function runsOf(tests: string[], results: CheckResult[]): CheckResult[] {
  const titles = tests.map((test) => test.split(/ > |::/).at(-1) ?? test);
  const candidates = [
    results.filter(({ command }) => tests.includes(command)),
    results.filter(({ output }) => titles.some((title) => output.includes(title))),
    results.filter(({ source }) => source === 'project' && tests.length > 0),
  ];
  return candidates.find((found) => found.length > 0) ?? [];
}

function Requirement(props: RequirementVerdict & { results: CheckResult[] }) {
  const { id, text, status, evidence, missing, checks, results } = props;
  const runs = runsOf(evidence.length > 0 ? evidence.map(({ test }) => test) : checks, results);
  return (
    <li>
      <div class="row apart">
        <strong>{id}</strong>
        <Badge status={status} />
      </div>
      <p dir="auto">{text}</p>
      {missing && <small>{missing}</small>}
      {evidence.map((one, index) => (
        <small key={index} class="test">
          {describeEvidence(one)}
        </small>
      ))}
      {runs.length > 0 && (
        <details open={status === 'failed'}>
          <summary>Output</summary>
          {runs.map(({ command, output }, index) => (
            <Output key={index} text={`$ ${command}\n${output}`} />
          ))}
        </details>
      )}
    </li>
  );
}

function BeforeAndNow({ job: { baseline, verification } }: { job: Job }) {
  if (!baseline) return null;
  const { status, passing, failing, regressions, checks } = verification;
  const before = baseline.problem
    ? [baseline.problem]
    : baseline.suites.map((suite) => `${suite.command}: ${describeSuite(suite)}`);
  const now = [
    passing > 0 && `${plural(passing, 'test')} passed`,
    failing.length > 0 && `${plural(failing.length, 'new failure')}`,
    plural(regressions.length, 'regression'),
  ];
  return (
    <Card title="The project's tests">
      <dl class="facts">
        <dt>Before</dt>
        <dd>{before.join('\n') || (baseline.status === 'pending' ? 'Running…' : 'It had no suite')}</dd>
        <dt>Now</dt>
        <dd>
          {status === 'pending' && checks.length === 0 ? 'Not run yet' : now.filter(Boolean).join(', ')}
        </dd>
      </dl>
    </Card>
  );
}
