import { requirementId, requirementsNamedIn, type ToolResult } from '@crewline/contracts';
import { isCompeting, TESTER_LANE } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import type { Run } from '../runs/run-state.ts';
import { requirementsOf } from './requirements.ts';

type AddedCheck = BuildState['addedChecks'][number];

const MAX_CHECKS = 500;

export function addCheck(
  state: BuildState,
  run: Run,
  given: { requirement: string; command: string },
): ToolResult {
  const ids = requirementsOf(state).map(({ id }) => id);
  const requirements = requirementsMeant(given.requirement.trim(), ids);
  if (requirements.length === 0)
    return { ok: false, content: `Not added. Give "all", or exactly one of: ${ids.join(', ')}.` };
  if (state.addedChecks.length + requirements.length > MAX_CHECKS)
    return { ok: false, content: `Not added. A job has at most ${MAX_CHECKS} such checks.` };
  for (const requirement of requirements) register(state, run, requirement, given.command.trim());
  return { ok: true, content: 'Added.' };
}

function requirementsMeant(text: string, ids: string[]): string[] {
  if (ids.length === 0) return [text];
  if (/^all( requirements)?$/i.test(text)) return ids;
  // Models often give the id with a few words after it.
  const [named = requirementId(text), another] = requirementsNamedIn(text, ids);
  return !another && ids.includes(named) ? [named] : [];
}

function register(state: BuildState, run: Run, requirement: string, command: string): void {
  const { addedChecks, tester } = state;
  const source = run.id === TESTER_LANE ? 'tester' : 'coder';
  const isRivals = ({ task, lane = run.id }: AddedCheck) => task === run.task && lane !== run.id;
  const same = addedChecks.find(
    (check) =>
      check.source === source &&
      check.requirement === requirement &&
      check.command === command &&
      !isRivals(check),
  );
  if (same && !same.isReplaced) return;
  const check = same ?? { source, task: run.task, lane: run.id, requirement, command, isReplaced: false };
  if (!same) addedChecks.push(check);
  // An attempt's check replaces nothing until that attempt has won.
  if (!isCompeting(state, run.id)) replaceFailed(state, check);
  if (source === 'tester' && tester) tester.hasAddedCheck = true;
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
