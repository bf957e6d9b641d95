import { oneLine, type Job } from '@crewline/contracts';
import { client } from '../data/session.ts';
import { useFollowed } from '../data/use-followed.ts';
import { useLoaded } from '../data/use-loaded.ts';
import type { Log } from '../data/use-log.ts';
import { DocumentsTab, FilesTab } from '../job/files-tab.tsx';
import { JobHeader } from '../job/job-header.tsx';
import { NextStep } from '../job/next-step.tsx';
import { OverviewTab } from '../job/overview-tab.tsx';
import { PhaseLine } from '../job/phase-line.tsx';
import { entryPage, PreviewTab } from '../job/preview-tab.tsx';
import { TasksTab } from '../job/tasks-tab.tsx';
import { statusWords, verdictOf } from '../parts/badge.tsx';
import { Await } from '../parts/card.tsx';
import { Links } from '../parts/links.tsx';
import { ReviewTab } from '../review/review-tab.tsx';
import { versionOf } from '../review/use-changes.ts';
import { link, useTitle } from '../router.ts';

const TABS = {
  overview: 'Overview',
  review: 'Review',
  tasks: 'Tasks',
  documents: 'Documents',
  files: 'Files',
};

export function JobPage({ id, place }: { id: string; place: string[] }) {
  const { loaded, log } = useFollowed(id, () => client.job(id));
  const job = loaded.value;
  useTitle(job ? `${statusWords(verdictOf(job))}: ${oneLine(job.idea, 40)}` : 'Job');

  return (
    <Await loaded={loaded}>
      {(job) => (
        <>
          <JobHeader job={job} />
          {job.status !== 'succeeded' && <PhaseLine job={job} messages={log.messages} />}
          <NextStep job={job} />
          <Tabs job={job} log={log} place={place} />
        </>
      )}
    </Await>
  );
}

function Tabs({ job, log, place: [tab = 'overview', chosen] }: { job: Job; log: Log; place: string[] }) {
  const version = versionOf(job);
  const listing = useLoaded([job.id, 'files', version], async () => (await client.files(job.id)).items, {
    isFixed: true,
    keepsLast: true,
  });
  const page = job.site ? 'index.html' : entryPage(listing.value ?? []);
  const browsing = { jobId: job.id, version, chosen };

  function content() {
    switch (tab) {
      case 'review':
        return <ReviewTab job={job} />;
      case 'tasks':
        return <TasksTab job={job} chosen={chosen} />;
      case 'documents':
        return <Await loaded={listing}>{(files) => <DocumentsTab {...browsing} files={files} />}</Await>;
      case 'files':
        return <Await loaded={listing}>{(files) => <FilesTab {...browsing} files={files} />}</Await>;
      default:
        if (tab === 'preview' && page) return <PreviewTab jobId={job.id} page={page} site={job.site} />;
        return <OverviewTab job={job} log={log} files={listing.value ?? []} />;
    }
  }
  return (
    <>
      <Links
        label="Views of the job"
        class="tabs"
        names={page ? { ...TABS, preview: 'Try it' } : TABS}
        current={tab}
        href={(name) => link('jobs', job.id, name)}
      />
      {content()}
    </>
  );
}
