// The one place where a job can succeed.
import { oneLine, withoutNoise, type CheckResult } from '@crewline/contracts';
import type { BuildChange } from '../job/change.ts';
import { endJob } from '../job/ending.ts';
import type { Verified } from '../job/events.ts';
import { taskOf } from '../job/lookups.ts';
import type { BuildState, Task } from '../job/state.ts';
import { lateSteeringRequest, repairRequest } from '../phases/briefings.ts';
import { nextTaskNumber, sendBack } from '../tasks/own-tasks.ts';
import { checkOwner } from './checks.ts';

const REPAIR_ROUNDS = 3;

export function startVerifying(change: BuildChange): void {
  change.state.stage = { kind: 'verifying' };
  change.announce('Running the checks in a clean checkout.', { event: 'verifying' });
}

export function logCheck(change: BuildChange, result: CheckResult): void {
  const { output, ...metadata } = result;
  const verdict = `${result.status.replace('_', ' ')}: ${result.command}${result.note && ` (${result.note})`}`;
  const content = `Check ${verdict}\n${output}`.trim();
  change.say('tool-executor', 'pipeline', 'result', content, { event: 'check_ran', ...metadata });
}

export function decideOutcome(change: BuildChange, verified: Verified): void {
  const { state } = change;
  const { commit, results, regressions, gaps, howToRun } = verified;
  const failedBefore = failures(state.verification.results);
  const failed = failures(results);
  for (const result of results) logCheck(change, result);
  for (const [number, proven] of Object.entries(verified.proofs))
    taskOf(state, Number(number)).proven = proven;
  // Verifying may add the project's guides first, so the head is by definition the commit that was verified.
  state.project.head = commit;
  state.verification = {
    ...state.verification,
    status: statusOf(verified),
    commit,
    results,
    regressions,
    gaps,
    howToRun,
  };

  const unmended = unmendedTask(state);
  if (state.steeringHeard < state.steering.length && state.tasks.length > 0) {
    actOnLateSteering(change);
  } else if (unmended?.problem?.code && (!verified.hasOutput || state.verification.status === 'none')) {
    const message = `Task ${unmended.number} failed. ${unmended.problem.message}`;
    endJob(change, 'failed', { code: unmended.problem.code, message });
  } else if (!verified.hasOutput) {
    const said = oneLine(state.phaseResults.at(-1)?.document ?? '', 400);
    endJob(change, 'failed', {
      code: 'no_output',
      message: `No file was made or changed. The last agent said: ${said}`,
    });
  } else if (failed.length === 0) {
    endJob(change, 'succeeded');
  } else {
    repairOrFail(change, failed, signature(failed) === signature(failedBefore));
  }
}

/** Steering that came after the builders' last turn gets a round of its own, and the checks run again. */
function actOnLateSteering(change: BuildChange): void {
  const { state } = change;
  const unheard = state.steering.slice(state.steeringHeard);
  state.steeringHeard = state.steering.length;
  state.stage = { kind: 'repairing', after: 'checks' };
  state.verification = { ...state.verification, status: 'pending', results: [] };
  change.announce('Your steering came after the work, so the work goes on.', { event: 'steering_returned' });
  sendBack(change, lateSteeringRequest(unheard, nextTaskNumber(state)));
}

function repairOrFail(change: BuildChange, failed: CheckResult[], isRepeat: boolean): void {
  const { state } = change;
  if (state.tasks.length === 0 || isRepeat || state.verification.repairs >= REPAIR_ROUNDS) {
    const list = failed.map((result) => `${checkOwner(result)} (${oneLine(result.command, 120)})`).join('; ');
    const message = `${isRepeat ? 'Failed the same way after a repair' : 'Still failing'}: ${list}.`;
    endJob(change, 'failed', { code: 'checks_failed', message });
    return;
  }
  state.stage = { kind: 'repairing', after: 'checks' };
  state.verification.status = 'pending';
  const round = ++state.verification.repairs;
  change.announce(`Repair round ${round} of ${REPAIR_ROUNDS} started.`, { event: 'repair_started', round });
  sendBack(change, repairRequest(failed, round, REPAIR_ROUNDS, nextTaskNumber(state)));
}

/** Nothing counts as verified while the user's own check, or the project's suite, could not be run. */
function statusOf({ results, gaps, hasGained }: Verified): 'passed' | 'failed' | 'none' {
  if (failures(results).length > 0) return 'failed';
  if (gaps.length > 0 || results.some(({ source, status }) => source === 'user' && status !== 'passed'))
    return 'none';
  return hasGained || results.some(({ status }) => status === 'passed') ? 'passed' : 'none';
}

/** A failed task that the planner heard of and followed with nothing that worked. */
function unmendedTask({ tasks }: BuildState): Task | undefined {
  const isLater = (task: Task, failed: Task) =>
    task.assignedBy && task.assignedBy.runId === failed.assignedBy?.runId
      ? task.assignedBy.replyIndex > failed.assignedBy.replyIndex
      : tasks.indexOf(task) > tasks.indexOf(failed);
  const mended = (failed: Task) =>
    tasks.some((task) => task.stage === 'succeeded' && task.agent === failed.agent && isLater(task, failed));
  return tasks.findLast((task) => task.stage === 'failed' && !mended(task));
}

const failures = (results: CheckResult[]) => results.filter(({ status }) => status === 'failed');

function signature(failed: CheckResult[]): string {
  const parts = failed.map(({ command, note, output }) =>
    JSON.stringify([command, note, withoutNoise(output)]),
  );
  return [...new Set(parts)].sort().join();
}
