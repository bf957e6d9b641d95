import { isFinal, type Job } from '@crewline/contracts';
import { client } from '../data/session.ts';
import { useLoaded } from '../data/use-loaded.ts';
import type { Log } from '../data/use-log.ts';
import { LogCard } from '../log/log-card.tsx';
import { Card, Output } from '../parts/card.tsx';
import { say, TextForm } from '../parts/form.tsx';
import { link } from '../router.ts';
import { FollowUp, noteName } from '../start/follow-up.tsx';
import { Picture, type ResultFile } from './file-view.tsx';
import { JobRow } from './job-row.tsx';
import { SpendCard } from './spend-card.tsx';
import { TaskGraph } from './task-graph.tsx';

export function OverviewTab({ job, log, files }: { job: Job; log: Log; files: ResultFile[] }) {
  return (
    <div class="columns overview">
      <div class="stack wide">
        <LogCard log={log} />
        {isFinal(job.status) ? (
          <FollowUp job={job} />
        ) : (
          <Card title="Steer">
            <TextForm
              name={noteName(job)}
              label="A steering note for the agents' next turn"
              button="Tell the crew"
              onSend={(once, text) =>
                once.steer(job.id, text).then(say('The agents will get the note on their next turn.'))
              }
            />
          </Card>
        )}
      </div>
      <div class="stack wide">
        <Result job={job} files={files} />
        <Thread job={job} />
        {job.tasks.length > 0 && <TaskGraph job={job} />}
        <SpendCard usage={job.usage} usageByAgent={job.usageByAgent} budget={job.budget} />
      </div>
    </div>
  );
}

function Result({ job: { id, howToRun }, files }: { job: Job; files: ResultFile[] }) {
  const screenshot = files.findLast(({ path }) => path.startsWith('reports/screenshots/'));
  if (!screenshot && howToRun.length === 0) return null;
  return (
    <Card title="Result" class="leading">
      {screenshot && (
        <a href={link('jobs', id, 'files', screenshot.path)}>
          <Picture jobId={id} file={screenshot} alt="A screenshot of the app" />
        </a>
      )}
      {howToRun.length > 0 && <small>Download it, then in its code folder:</small>}
      <Output label="How to run it" text={howToRun.join('\n')} />
    </Card>
  );
}

function Thread({ job: { id, thread, status } }: { job: Job }) {
  const { value } = useLoaded(['thread', thread, status], () => client.jobs({ thread }), { keepsLast: true });
  if (!value || value.items.length < 2) return null;
  return (
    <Card title="This thread">
      <ul class="jobs">
        {value.items.toReversed().map((job) => (
          <li key={job.id}>
            <JobRow job={job} isCurrent={job.id === id} />
          </li>
        ))}
      </ul>
    </Card>
  );
}
