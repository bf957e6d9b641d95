import { requirementId, requirementsNamedIn, type ToolResult } from '@crewline/contracts';
import { TESTER_LANE } from '../job/lookups.ts';
import type { BuildState, Run } from '../job/state.ts';
import { requirementsOf } from './requirements.ts';

const MAX_CHECKS = 200;

/** A new check takes the place of those for the same requirement that its author gave and that have failed. */
export function addCheck(
  state: BuildState,
  run: Run,
  given: { requirement: string; command: string },
): ToolResult {
  const { addedChecks, verification, tester } = state;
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
  const isRivals = ({ task, lane = run.id }: (typeof addedChecks)[number]) =>
    task === run.task && lane !== run.id;
  const own = addedChecks.filter(
    (check) => check.source === source && check.requirement === requirement && !isRivals(check),
  );
  const same = own.find((check) => check.command === command);
  if (same && !same.isReplaced) return { ok: true, content: 'Added.' };
  const hasFailed = (other: string) =>
    verification.results.some((result) => result.command === other && result.status !== 'passed');
  for (const check of own) check.isReplaced ||= hasFailed(check.command);
  if (same) same.isReplaced = false;
  else addedChecks.push({ source, task: run.task, lane: run.id, requirement, command, isReplaced: false });
  if (source === 'tester' && tester) tester.hasAddedCheck = true;
  return { ok: true, content: 'Added.' };
}
