import { isFinal, plural, type Job } from '@crewline/contracts';
import { useState } from 'preact/hooks';
import { Await, Empty } from '../parts/card.tsx';
import { FollowUp } from '../start/follow-up.tsx';
import { useComments } from './comments.ts';
import { Evidence } from './evidence.tsx';
import { Counts, FileDiff, type FileChange } from './file-diff.tsx';
import { FileTree } from './file-tree.tsx';
import { useChanges } from './use-changes.ts';

const MORE_FILES = 500;

export function ReviewTab({ job }: { job: Job }) {
  return (
    <div class="review">
      <div class="stack wide evidence">
        <Evidence job={job} />
      </div>
      <Await loaded={useChanges(job)}>{(changes) => <Change job={job} changes={changes} />}</Await>
    </div>
  );
}

function Change({ job, changes }: { job: Job; changes: FileChange[] }) {
  const comments = useComments(job.id);
  const [most, setMost] = useState(MORE_FILES);
  const shown = changes.slice(0, most);
  const sum = (count: 'added' | 'removed') => changes.reduce((total, change) => total + change[count], 0);
  return (
    <>
      <nav class="tree" aria-label="Changed files">
        <h2>
          {plural(changes.length, 'file')} <Counts added={sum('added')} removed={sum('removed')} />
        </h2>
        <FileTree changes={shown} />
      </nav>
      <div class="stack diffs">
        {changes.length === 0 && <Empty>No change has been merged.</Empty>}
        {shown.map((change) => (
          <FileDiff key={change.path} jobId={job.id} change={change} comments={comments} />
        ))}
        {changes.length > most && <button onClick={() => setMost(most + MORE_FILES)}>Show more files</button>}
        {isFinal(job.status) && <FollowUp job={job} />}
      </div>
    </>
  );
}
