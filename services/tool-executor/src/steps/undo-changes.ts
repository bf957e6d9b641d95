import type { StepEvent } from '@crewline/pipeline';
import { undo } from '@crewline/tools';
import type { StepInput } from '../step-input.ts';
import { personalFolder, UNMOUNTED } from '../toolbox.ts';

const LISTED_PROBLEMS = 200;

export async function undoChanges(input: StepInput<'mountedPath'>): Promise<StepEvent<'undo'>> {
  const folder = personalFolder(input);
  const { restored, notRestored } = folder
    ? await undo({ folder, journalFolder: input.folder.journal })
    : { restored: [], notRestored: [{ what: 'everything', why: UNMOUNTED }] };
  const problems = notRestored.slice(0, LISTED_PROBLEMS);
  return {
    type: 'undone',
    summary: { restored: restored.length, notRestored: notRestored.length, problems },
  };
}
