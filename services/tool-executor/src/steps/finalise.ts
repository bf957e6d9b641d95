import { MESSAGE_LOG_PATH, renderMessageLog, renderReports, type StepEvent } from '@crewline/pipeline';
import { readLog } from '@crewline/runtime';
import { removeDrafts, removeTrees, writeAtomically } from '@crewline/workspace';
import { join } from 'node:path';
import { waitForOtherLanes, type BuildInput } from '../step-input.ts';

/** Writes all that outlives the job's keys in Redis, and clears the rest from the disk. */
export async function finalise(input: BuildInput<'redis'>): Promise<StepEvent<'finalise'>> {
  const { state, folder, redis } = input;
  await waitForOtherLanes(input);
  await Promise.all([removeTrees(folder.scratch), removeDrafts(folder)]);

  for (const [path, text] of renderReports(state)) await writeAtomically(join(folder.result, path), text);
  await writeAtomically(
    join(folder.result, MESSAGE_LOG_PATH),
    renderMessageLog(state.id, readLog(redis, state.id)),
  );
  await writeAtomically(folder.archivedLog, jsonLines(readLog(redis, state.id)));
  await writeAtomically(folder.archivedState, JSON.stringify({ ...state, archive: 'written' }));
  return { type: 'finalised' };
}

async function* jsonLines(values: AsyncIterable<unknown>): AsyncIterable<string> {
  for await (const value of values) yield `${JSON.stringify(value)}\n`;
}
