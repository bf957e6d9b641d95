import type { StepEvent } from '@crewline/pipeline';
import { readLog, removeFromFleetLog } from '@crewline/runtime';
import { removeTrees, Uploads } from '@crewline/workspace';
import { existsSync } from 'node:fs';
import { waitForOtherLanes, type StepInput } from '../step-input.ts';

/** Removes the job's folder, and its messages from the fleet's log. The commit then removes its keys. */
export async function deleteJob(input: StepInput<'redis' | 'dataFolder'>): Promise<StepEvent<'delete'>> {
  const { state, folder, redis, dataFolder } = input;
  await waitForOtherLanes(input);
  const ids = [];
  const messages = existsSync(folder.archivedLog) ? folder.archivedMessages() : readLog(redis, state.id);
  for await (const { id } of messages) ids.push(id);
  await removeFromFleetLog(redis, ids);
  for (const { kind, id } of state.kind === 'build' ? state.brief.sources : [])
    if (kind === 'files') await new Uploads(dataFolder).removeFiles(state.owner, id);
  await removeTrees(folder.path);
  return { type: 'deleted' };
}
