import type { Job, JobTask } from '@crewline/contracts';
import { Badge, taskStatus, toneOf } from '../parts/badge.tsx';
import { Card, Empty } from '../parts/card.tsx';
import { link } from '../router.ts';
import { layOutTasks, type PlacedTask } from './task-layout.ts';

const ROW = 52;
const LANE = 22;
const MAX_WIDTH = 132;
/** More tracks than this cannot be told apart, and each row names what it waits for. */
const MAX_LANES = 12;

export function TaskGraph({ job, current }: { job: Job; current?: number }) {
  const nodes = layOutTasks(job.tasks);
  const lanes = Math.max(0, ...nodes.map(({ lane }) => lane)) + 1;
  const gap = lanes > MAX_LANES ? 0 : Math.min(LANE, MAX_WIDTH / lanes);
  const width = (lanes - 1) * gap + 2 * LANE;
  const x = ({ lane }: PlacedTask<JobTask>) => LANE + lane * gap;
  const y = ({ row }: PlacedTask<JobTask>) => (row + 0.5) * ROW;
  const track = (from: PlacedTask<JobTask>, to: PlacedTask<JobTask>) => {
    const bend = y(to) - ROW / 2;
    return `M${x(from)} ${y(from)}V${y(to) - ROW}C${x(from)} ${bend} ${x(to)} ${bend} ${x(to)} ${y(to)}`;
  };
  const done = job.tasks.filter(({ status }) => status === 'succeeded').length;

  return (
    <Card
      title="Tasks"
      class="leading"
      aside={nodes.length > 0 && <small>{`${done} of ${nodes.length} done`}</small>}
    >
      {nodes.length === 0 ? (
        <Empty>The planner has assigned no tasks.</Empty>
      ) : (
        <div class="graph" style={{ '--row': `${ROW}px`, '--tracks': `${width}px` }}>
          <svg width={width} height={nodes.length * ROW} aria-hidden="true">
            {(gap > 0 ? nodes : []).flatMap((to) =>
              to.after.map((from) => (
                <path
                  key={`${from.row}-${to.row}`}
                  d={track(from, to)}
                  data-tone={toneOf(taskStatus(job, to.task))}
                />
              )),
            )}
            {nodes.map((at) => (
              <circle
                key={at.row}
                cx={x(at)}
                cy={y(at)}
                r={6.5}
                data-tone={toneOf(taskStatus(job, at.task))}
              />
            ))}
          </svg>
          {nodes.map(({ task, after }) => (
            <a
              key={task.number}
              href={link('jobs', job.id, 'tasks', task.number)}
              aria-current={task.number === current ? 'page' : undefined}
            >
              <span>
                <strong>
                  {task.number}. {task.title}
                </strong>
                <small>
                  {[
                    after.length > 0 && `after ${after.map((node) => node.task.number).join(', ')}`,
                    task.requirements.join(', '),
                    task.commit?.slice(0, 7),
                  ]
                    .filter(Boolean)
                    .join(' · ')}
                </small>
              </span>
              <Badge status={taskStatus(job, task)} />
            </a>
          ))}
        </div>
      )}
    </Card>
  );
}
