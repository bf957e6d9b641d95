import { requirementId, requirementsNamedIn, type ToolResult } from '@crewline/contracts';
import { isCompeting, TESTER_LANE } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import type { Run } from '../runs/run-state.ts';
import { requirementsOf } from './requirements.ts';

type AddedCheck = BuildState['addedChecks'][number];

const MAX_CHECKS = 200;

export function addCheck(
  state: BuildState,
  run: Run,
  given: { requirement: string; command: string },
): ToolResult {
  const { addedChecks, tester } = state;
  const ids = requirementsOf(state).map(({ id }) => id);
  const command = given.command.trim();
  // Models often give the id with a few words after it.
  const [named = requirementId(given.requirement), another] = requirementsNamedIn(given.requirement, ids);
  const requirement = ids.length > 0 ? named : given.requirement.trim();
  if (ids.length > 0 && (another || !ids.includes(requirement)))
    return { ok: false, content: `Not added. Give exactly one of: ${ids.join(', ')}.` };
  if (addedChecks.length >= MAX_CHECKS)
    return { ok: false, content: `Not added. A job has at most ${MAX_CHECKS} such checks.` };

  const source = run.id === TESTER_LANE ? 'tester' : 'coder';
  const isRivals = ({ task, lane = run.id }: AddedCheck) => task === run.task && lane !== run.id;
  const same = addedChecks.find(
    (check) =>
      check.source === source &&
      check.requirement === requirement &&
      check.command === command &&
      !isRivals(check),
  );
  if (same && !same.isReplaced) return { ok: true, content: 'Added.' };
  const check = same ?? { source, task: run.task, lane: run.id, requirement, command, isReplaced: false };
  if (!same) addedChecks.push(check);
  // An attempt's check replaces nothing until that attempt has won.
  if (!isCompeting(state, run.id)) replaceFailed(state, check);
  if (source === 'tester' && tester) tester.hasAddedCheck = true;
  return { ok: true, content: 'Added.' };
}

/** A new check takes the place of those for the same requirement that its author gave and that have failed. */
export function replaceFailed({ addedChecks, verification }: BuildState, added: AddedCheck): void {
  const hasFailed = ({ command }: AddedCheck) =>
    verification.results.some((result) => result.command === command && result.status !== 'passed');
  for (const check of addedChecks)
    if (check.source === added.source && check.requirement === added.requirement)
      check.isReplaced ||= hasFailed(check);
  added.isReplaced = false;
}
