import { describeCost, oneLine, plural, type Job } from '@crewline/contracts';
import { useCatalog } from '../data/use-loaded.ts';
import { Badge, verdictOf } from '../parts/badge.tsx';
import { dateAndTime } from '../parts/wording.ts';
import { link } from '../router.ts';

const WAITS_FOR = {
  approval: 'Waits for your approval',
  questions: 'Has questions',
  confirmation: 'Waits for your confirmation',
};

export function JobRow({ job, isCurrent }: { job: Job; isCurrent?: boolean }) {
  const { tasks, usage, reason, input, owner } = job;
  const caller = useCatalog().value?.caller ?? owner;
  const done = tasks.filter(({ status }) => status === 'succeeded').length;
  const facts = [
    input && WAITS_FOR[input.type],
    dateAndTime(job.createdAt),
    owner !== caller && owner,
    tasks.length > 0 ? `${done} of ${plural(tasks.length, 'task')}` : job.phase,
    usage.costUsd === null ? plural(usage.totalTokens, 'token') : describeCost(usage),
    reason && oneLine(reason.message),
  ];
  return (
    <a href={link('jobs', job.id)} aria-current={isCurrent ? 'page' : undefined}>
      <span>
        <strong dir="auto">{oneLine(job.idea)}</strong>
        <small>{facts.filter(Boolean).join(' · ')}</small>
      </span>
      <Badge status={verdictOf(job)} />
    </a>
  );
}

/** Each thread stands where its newest job would, with the earlier ones below that. */
export function Threads({ jobs }: { jobs: Job[] }) {
  return [...new Set(jobs.map(({ thread }) => thread))].map((thread) => (
    <li key={thread} class="thread">
      {jobs
        .filter((job) => job.thread === thread)
        .map((job) => (
          <JobRow key={job.id} job={job} />
        ))}
    </li>
  ));
}
