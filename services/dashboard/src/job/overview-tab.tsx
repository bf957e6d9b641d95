import { isFinal, plural, type Job } from '@crewline/contracts';
import { client } from '../data/session.ts';
import type { Log } from '../data/use-log.ts';
import { LogCard } from '../log/log-card.tsx';
import { Card } from '../parts/card.tsx';
import { TextForm } from '../parts/form.tsx';
import { go, link } from '../router.ts';
import { Picture, type ResultFile } from './file-view.tsx';
import { SpendCard } from './spend-card.tsx';
import { TaskGraph } from './task-graph.tsx';

export function OverviewTab({ job, log, files }: { job: Job; log: Log; files: ResultFile[] }) {
  const screenshot = files.findLast(({ path }) => path.startsWith('reports/screenshots/'));
  const { requirements } = job.verification;
  const checked = requirements.filter(({ status }) => status === 'checked').length;
  const followUp = async (idea: string) => go('jobs', (await client.submit({ idea, parent: job.id })).id);
  return (
    <div class="columns overview">
      <LogCard log={log} />
      <div class="stack wide">
        {job.tasks.length > 0 && <TaskGraph job={job} />}

        {(screenshot || job.howToRun.length > 0) && (
          <Card
            title="Result"
            class="leading"
            aside={
              requirements.length > 0 && (
                <small>
                  <a
                    href={link('jobs', job.id, 'checks')}
                  >{`${checked} of ${plural(requirements.length, 'requirement')} checked`}</a>
                </small>
              )
            }
          >
            {screenshot && (
              <a href={link('jobs', job.id, 'files', screenshot.path)}>
                <Picture
                  key={screenshot.path}
                  jobId={job.id}
                  file={screenshot}
                  alt="A screenshot of the app"
                />
              </a>
            )}
            {job.howToRun.length > 0 && (
              <>
                <small>Download it, then in its code folder:</small>
                <pre>{job.howToRun.join('\n')}</pre>
              </>
            )}
          </Card>
        )}
        <SpendCard usage={job.usage} usageByAgent={job.usageByAgent} budget={job.budget} />
        {isFinal(job.status) ? (
          <Card key="follow-up" title="Follow up">
            <TextForm label="What should change next?" button="Start a follow-up" onSend={followUp} />
          </Card>
        ) : (
          <Card key="steer" title="Steer">
            <TextForm
              label="A steering note for the agents' next turn"
              button="Tell the crew"
              onSend={(text) => client.steer(job.id, text)}
            />
          </Card>
        )}
      </div>
    </div>
  );
}
