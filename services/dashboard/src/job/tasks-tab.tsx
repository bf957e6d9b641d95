import { describeUsage, type Job, type JobTask } from '@crewline/contracts';
import { Badge, taskStatus } from '../parts/badge.tsx';
import { Await, Card, Empty, Output } from '../parts/card.tsx';
import { Attempts } from '../review/attempts.tsx';
import { CheckList } from '../review/check-list.tsx';
import { FileDiff } from '../review/file-diff.tsx';
import { useChanges } from '../review/use-changes.ts';
import { TaskGraph } from './task-graph.tsx';

const SHOWN_FILES = 200;

export function TasksTab({ job, chosen }: { job: Job; chosen: string | undefined }) {
  const task = job.tasks.find(({ number }) => String(number) === chosen) ?? job.tasks[0];
  return (
    <div class={task && 'columns even'}>
      <TaskGraph job={job} current={task?.number} />
      {task && <TaskCard key={task.number} job={job} task={task} />}
    </div>
  );
}

function TaskCard({ job, task }: { job: Job; task: JobTask }) {
  const { number, title, reason, usage, check, checkResult, attempts } = task;
  return (
    <Card title={`Task ${number}: ${title}`} aside={<Badge status={taskStatus(job, task)} />}>
      {reason && (
        <p class="notice" data-tone="warn">
          {reason}
        </p>
      )}
      <small>{describeUsage(usage)}</small>
      {checkResult ? <CheckList checks={[checkResult]} /> : <Output label="Its check" text={check ?? ''} />}
      {attempts.length > 0 && <Attempts task={task} />}
      <Await loaded={useChanges(job, number)}>
        {(changes) => (
          <>
            {changes.length === 0 && <Empty>This task has no commit.</Empty>}
            {changes.slice(0, SHOWN_FILES).map((change) => (
              <FileDiff key={change.path} jobId={job.id} change={change} />
            ))}
            {changes.length > SHOWN_FILES && <small>The review has its other files.</small>}
          </>
        )}
      </Await>
    </Card>
  );
}
