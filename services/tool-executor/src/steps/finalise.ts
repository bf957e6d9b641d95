import { oneLine } from '@crewline/contracts';
import { ForgeError, inertMarkdown } from '@crewline/forges';
import {
  MESSAGE_LOG_PATH,
  renderMessageLog,
  renderReports,
  viewJob,
  type StepEvent,
} from '@crewline/pipeline';
import { forgeOf, removeGrant, RemoteError } from '@crewline/remotes';
import { readLog } from '@crewline/runtime';
import { removeDrafts, removeTrees } from '@crewline/workspace';
import { waitForOtherLanes, type BuildInput } from '../step-input.ts';
import { reachOf, type UpstreamInput } from '../upstream.ts';

/** Writes all that outlives the job's keys in Redis, and clears the rest from the disk. */
export async function finalise(
  input: BuildInput<'redis' | 'files' | 'cacheBytes' | 'settings'>,
): Promise<StepEvent<'finalise'>> {
  const { state, folder, redis, files } = input;
  await waitForOtherLanes(input);
  await Promise.all([removeTrees(folder.scratch), removeDrafts(folder)]);
  if (state.brief.credentials) await files.uploads.removeFiles(state.owner, state.brief.credentials);
  await reportBack(input);
  await removeGrant(input.settings.CREWLINE_DATA_DIR, state.brief.deliver?.grant);

  await files.writeArchive({
    state: { ...state, archive: 'written' },
    messages: readLog(redis, state.id),
    files: [
      ...renderReports(state),
      [MESSAGE_LOG_PATH, renderMessageLog(state.id, readLog(redis, state.id))],
    ],
  });
  await files.cache(state.owner).trim(input.cacheBytes);
  return { type: 'finalised' };
}

/** Tells whoever started the job on a forge how it ended. A forge that is down does not hold up the archive. */
async function reportBack(input: UpstreamInput): Promise<void> {
  const { trigger } = input.state.brief;
  if (!trigger) return;
  const { id, delivery, verification, reason } = viewJob(input.state);
  // A failure's message may quote a command's output, which is not for all who can read the issue.
  const verdict = reason ? `Failed (${reason.code}).` : (verification.summary ?? '');
  const outcome = delivery ? `pushed ${delivery.commit} to ${delivery.url}` : 'pushed nothing';
  try {
    const forge = await forgeOf((await reachOf(input)).remote, input.signal);
    await forge.comment(
      trigger.on,
      `${id}-ended`,
      `Job \`${id}\` ${outcome}\n\n${inertMarkdown(oneLine(verdict, 2_000))}`,
    );
  } catch (error) {
    if (!(error instanceof ForgeError || error instanceof RemoteError)) throw error;
  }
}
