import type { Step } from '@crewline/pipeline';
import {
  lacksCode,
  MISSING_FILES,
  Postponed,
  type Pairing,
  type StepContext,
  type StepHandler,
} from '@crewline/runtime';
import { diskHasRoom } from '@crewline/workspace';

const MAKE_ROOM: Step['kind'][] = ['finalise', 'delete'];
const PASS_JUDGEMENT: Step['kind'][] = ['check', 'verify', 'hooks'];

/** A full disk or missing files hold steps back. Neither is counted as a crash, nor as a check that failed. */
export function mindingTheDisk(dataFolder: string, pairing: Pairing, handle: StepHandler): StepHandler {
  async function demandRoom(): Promise<void> {
    if (!(await diskHasRoom(dataFolder, 'work under way'))) throw new Postponed('The disk is full');
  }
  async function demandFiles({ state }: StepContext): Promise<void> {
    const problem = await pairing.checkFiles();
    if (problem) throw new Postponed(problem.message);
    // A job that has ended can be archived and deleted without its code.
    if (!state.ending && (await lacksCode(pairing.files, state))) throw new Postponed(MISSING_FILES);
  }
  return async (context) => {
    await demandFiles(context);
    if (!MAKE_ROOM.includes(context.step.kind)) await demandRoom();
    const outcome = await handle(context).catch(async (error: unknown) => {
      await demandFiles(context);
      await demandRoom();
      throw error;
    });
    // What a step found out while its files were vanishing is not to be believed.
    await demandFiles(context);
    if (PASS_JUDGEMENT.includes(context.step.kind)) await demandRoom();
    return outcome;
  };
}
