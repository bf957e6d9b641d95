import { isFinal, oneLine, type Job } from '@crewline/contracts';
import { saveFile } from '../data/save-file.ts';
import { client } from '../data/session.ts';
import { Badge, verdictOf } from '../parts/badge.tsx';
import { Output } from '../parts/card.tsx';
import { Action, say } from '../parts/form.tsx';
import { dateAndTime } from '../parts/wording.ts';
import { go, link } from '../router.ts';

const TITLE_CHARACTERS = 140;

export function JobHeader({ job }: { job: Job }) {
  const { id, status, idea, parent, repository } = job;
  const title = oneLine(idea, TITLE_CHARACTERS);
  const hasEnded = isFinal(status);
  async function remove() {
    await client.remove(id);
    go();
    return 'The job was deleted.';
  }
  return (
    <header class="job-header">
      <div class="stack">
        <h1 dir="auto">{title}</h1>
        <div class="row">
          <span role="status">
            <Badge status={verdictOf(job)} />
          </span>
          <small>{dateAndTime(job.createdAt)}</small>
          <small class="mono">{id}</small>
          {repository && (
            <small class="mono">{[repository.url, repository.ref].filter(Boolean).join('#')}</small>
          )}
          {parent && (
            <small>
              follows <a href={link('jobs', parent)}>an earlier job</a>
            </small>
          )}
        </div>
        {title !== idea.trim() && (
          <details>
            <summary>The whole idea</summary>
            <Output label="The idea" text={idea} />
          </details>
        )}
      </div>
      <div class="row">
        {!hasEnded && status !== 'paused' && (
          <Action run={() => client.pause(id).then(say('Paused.'))}>Pause</Action>
        )}
        <Action run={() => saveFile(client.archive(id), `${id}.tar.gz`).then(say('The result was saved.'))}>
          Download
        </Action>
        {hasEnded ? (
          <Action key="delete" tone="danger" ask="Delete this job and all its files?" run={remove}>
            Delete
          </Action>
        ) : (
          <Action
            key="cancel"
            tone="danger"
            ask="Cancel this job?"
            run={() => client.cancel(id).then(say('Cancelled.'))}
          >
            Cancel
          </Action>
        )}
      </div>
    </header>
  );
}
