import { jobStatuses } from '@crewline/contracts';
import { client } from '../data/session.ts';
import { useWaitingJobs } from '../data/use-loaded.ts';
import { Threads } from '../job/job-row.tsx';
import { statusWords } from '../parts/badge.tsx';
import { Card } from '../parts/card.tsx';
import { Choice, Search } from '../parts/choice.tsx';
import { PagedList } from '../parts/paged-list.tsx';
import { link, useChoices, useTitle } from '../router.ts';
import { NewJob } from '../start/new-job.tsx';

const SHOWN_WAITING = 5;

export function JobsPage() {
  useTitle('Jobs');
  return (
    <div class="narrow stack wide">
      <div class="hero">
        <h1 id="prompt">What should the crew build?</h1>
        <p>Describe it in your own words. It comes back specified, planned, coded and checked.</p>
      </div>
      <NewJob />
      <WaitingJobs />
      <JobList />
    </div>
  );
}

function WaitingJobs() {
  const jobs = useWaitingJobs();
  if (jobs.length === 0) return null;
  const more = jobs[SHOWN_WAITING];
  return (
    <Card
      title="Needs you"
      class="asking"
      aside={more && <a href={`${link('jobs')}?status=${more.status}`}>See more</a>}
    >
      <ul class="jobs">
        <Threads jobs={jobs.slice(0, SHOWN_WAITING)} />
      </ul>
    </Card>
  );
}

function JobList() {
  const { chosen } = useChoices();
  const filter = { status: jobStatuses.find((status) => status === chosen.status), q: chosen.q };
  return (
    <Card title="Jobs">
      <div class="filters">
        <Search label="Search the jobs" />
        <Choice name="status" label="Status" options={jobStatuses} words={statusWords} />
      </div>
      <PagedList
        subject={['jobs', filter]}
        load={(page) => client.jobs({ ...page, ...filter })}
        empty={(filter.status ?? filter.q) ? 'No job matches.' : 'No jobs yet.'}
      >
        {(jobs) => <Threads jobs={jobs} />}
      </PagedList>
    </Card>
  );
}
