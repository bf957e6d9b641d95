import type { CrewlineClient } from '@crewline/client';
import type { Job } from '@crewline/contracts';
import { saveFile } from '../data/save-file.ts';
import { client } from '../data/session.ts';
import { Output } from '../parts/card.tsx';
import { Action, say } from '../parts/form.tsx';
import { go, link, usePlace } from '../router.ts';

/** The ways by which a result gets to its user. */
export function DeliveryActions({ job: { id, repository, delivery, deliver: asked } }: { job: Job }) {
  const isReachable = repository && !repository.url.startsWith('file:');
  const isReviewing = usePlace()[2] === 'review';
  // A delivery is a retry that asks no model: it checks the result again, on the remote's latest code.
  const deliver = (type: 'branch' | 'pull_request') => async (once: CrewlineClient) => {
    go('jobs', (await once.retry(id, { deliver: { ...asked, type } })).id);
    return 'It is checked once more, and then delivered.';
  };
  const url = delivery?.url && /^https?:/.test(delivery.url) ? delivery.url : null;
  return (
    <>
      {delivery && (
        <p>
          It is on the branch <code>{delivery.branch}</code>.{' '}
          {url && (
            <a href={url} target="_blank" rel="noopener noreferrer">
              See the pull request
            </a>
          )}
        </p>
      )}
      <div class="row">
        {!isReviewing && (
          <a class="button primary" href={link('jobs', id, 'review')}>
            Review the change
          </a>
        )}
        {isReachable && !url && <Action run={deliver('pull_request')}>Open a pull request</Action>}
        {isReachable && !delivery && <Action run={deliver('branch')}>Push a branch</Action>}
        <Action run={() => saveFile(client.diff(id), `${id}.patch`).then(say('The patch was saved.'))}>
          Save the patch
        </Action>
        <details class="inline">
          <summary>Apply it to your folder</summary>
          <Output
            label="Commands"
            text={`crewline apply ${id}\n# or, with the saved patch:\ngit apply ${id}.patch`}
          />
        </details>
      </div>
    </>
  );
}
