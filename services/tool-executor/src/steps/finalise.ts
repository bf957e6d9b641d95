import { MESSAGE_LOG_PATH, renderMessageLog, renderReports, type StepEvent } from '@crewline/pipeline';
import { readLog } from '@crewline/runtime';
import { removeDrafts, removeTrees } from '@crewline/workspace';
import { waitForOtherLanes, type BuildInput } from '../step-input.ts';

/** Writes all that outlives the job's keys in Redis, and clears the rest from the disk. */
export async function finalise(
  input: BuildInput<'redis' | 'files' | 'cacheBytes'>,
): Promise<StepEvent<'finalise'>> {
  const { state, folder, redis, files } = input;
  await waitForOtherLanes(input);
  await Promise.all([removeTrees(folder.scratch), removeDrafts(folder)]);
  if (state.brief.credentials) await files.uploads.removeFiles(state.owner, state.brief.credentials);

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
