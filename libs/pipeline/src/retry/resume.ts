// Where a job starts, and where a retry continues.
import { startVerifying } from '../gate/verifying.ts';
import type { BuildChange } from '../job/change.ts';
import { phaseLane } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import { enterPhase } from '../phases/phases.ts';
import { retryNote } from './retry-text.ts';

/** Called once the job's starting code is in place. */
export function startBuild(change: BuildChange): void {
  const { retry, phaseIndex } = change.state;
  if (retry?.verifiesFirst) return startVerifying(change);
  if (retry?.resumesAt === null) wakeTester(change.state);
  enterPhase(change, phaseIndex);
}

/** The checks have found a fault, and no agent of this job knows the project yet. */
export function resumeBuilding(change: BuildChange, index: number): void {
  const { state } = change;
  if (state.retry) Object.assign(state.retry, { resumesAt: null, note: retryNote(state, null, true) });
  Object.assign(state, withoutPhasesFrom(state, index));
  state.verification.results = [];
  wakeTester(state);
  enterPhase(change, index);
}

/** It keeps its tests, and may add to them. */
function wakeTester({ tester }: BuildState): void {
  if (tester) tester.stage = 'preparing';
}

export function withoutPhasesFrom({ phaseResults, remarks, brief }: BuildState, index: number) {
  const lanes = brief.pipeline.phases.map((_, at) => phaseLane(at)).slice(index);
  const isDropped = (key: string) => lanes.some((lane) => key === lane || key.startsWith(`${lane}-`));
  return {
    phaseResults: phaseResults.slice(0, index),
    remarks: Object.fromEntries(Object.entries(remarks).filter(([key]) => !isDropped(key))),
  };
}
