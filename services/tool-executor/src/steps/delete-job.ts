import type { StepEvent } from '@crewline/pipeline';
import { readLog, removeFromFleetLog } from '@crewline/runtime';
import { waitForOtherLanes, type StepInput } from '../step-input.ts';

/** Removes the job's folder, and its messages from the fleet's log. The commit then removes its keys. */
export async function deleteJob(input: StepInput<'redis' | 'files'>): Promise<StepEvent<'delete'>> {
  const { state, redis, files } = input;
  await waitForOtherLanes(input);
  const ids = [];
  const messages = (await files.has(state.id, 'log'))
    ? files.archivedMessages(state.id)
    : readLog(redis, state.id);
  for await (const { id } of messages) ids.push(id);
  await removeFromFleetLog(redis, ids);
  for (const { kind, id } of state.kind === 'build' ? state.brief.sources : [])
    if (kind === 'files') await files.uploads.removeFiles(state.owner, id);
  await files.remove(state.id);
  return { type: 'deleted' };
}
