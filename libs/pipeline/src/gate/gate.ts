// The one place where a job can succeed.
import {
  listNames,
  oneLine,
  withoutNoise,
  type CheckResult,
  type FailureCode,
  type Reason,
} from '@crewline/contracts';
import { startDelivering } from '../delivery/delivery.ts';
import type { BuildChange } from '../job/change.ts';
import { endJob } from '../job/ending.ts';
import type { Verified } from '../job/events.ts';
import { canAskTester } from '../job/lookups.ts';
import { lateSteeringRequest, repairRequest } from '../phases/briefings.ts';
import { resumeBuilding } from '../retry/resume.ts';
import { nextTaskNumber, sendBack, sendToBuilder } from '../tasks/own-tasks.ts';
import { askTester } from '../tester/tester.ts';
import { rulingRequest, testerFailureNote } from '../tester/tester-text.ts';
import { checkOwner } from './checks.ts';
import { askForEvidence } from './seek-evidence.ts';
import { gapsOf, unfixedTask } from './shortfall.ts';
import { logCheck } from './verifying.ts';

const REPAIR_ROUNDS = 3;

export function decideOutcome(change: BuildChange, { commit, findings }: Verified): void {
  const { state } = change;
  const { gate, verification: earlier, project } = state;
  const failed = failures(findings.results);
  for (const result of findings.results) logCheck(change, result);
  gate.isRepeat = signature(failed) === signature(failures(earlier.results));
  gate.suspects = [...new Set([...gate.suspects, ...failed.map(({ command }) => command)])];
  if (failed.length > 0) gate.failedOn = { head: project.head, tests: findings.failing };
  // On the same code, only the mutants that had survived were tried again.
  const mutantsTried = Math.max(
    findings.mutantsTried,
    earlier.head === project.head ? earlier.mutantsTried : 0,
  );
  state.verification = { ...earlier, ...findings, mutantsTried, head: project.head, commit };
  conclude(change);
}

/** Acts on the latest findings. It is called again when the tester was asked about them and changed nothing. */
export function conclude(change: BuildChange): void {
  const { state } = change;
  const { commit, results } = state.verification;
  const failed = failures(results);
  const unfixed = unfixedTask(state);
  const resumesAt = state.retry?.resumesAt ?? null;
  if (resumesAt !== null) {
    const gaps = state.retry?.onlyDelivers ? [] : gapsOf(state);
    const isDone =
      commit && failed.length + gaps.length === 0 && state.steeringHeard === state.steering.length;
    if (isDone) finish(change, null);
    else resumeBuilding(change, resumesAt);
  } else if (state.steeringHeard < state.steering.length && state.tasks.length > 0) {
    actOnLateSteering(change);
  } else if (unfixed?.problem?.code && failed.length === 0) {
    finish(change, {
      code: unfixed.problem.code,
      message: `Task ${unfixed.number} failed. ${unfixed.problem.message}`,
    });
  } else if (!commit) {
    const said = oneLine(state.phaseResults.at(-1)?.document ?? '', 400);
    finish(change, {
      code: 'no_output',
      message: `No file was made or changed. The last agent said: ${said}`,
    });
  } else if (failed.length > 0) {
    if (!askForRuling(change)) repairOrFail(change, failed);
  } else if (!askForEvidence(change)) {
    finish(change, null);
  }
}

function finish(change: BuildChange, failure: Reason<FailureCode> | null): void {
  const { state } = change;
  const { verification } = state;
  if (!failure) verification.gaps = gapsOf(state);
  const isFailed = failure && verification.commit;
  verification.status = isFailed ? 'failed' : failure || verification.gaps.length > 0 ? 'none' : 'passed';
  state.project.head = verification.commit ?? state.project.head;
  if (!failure && state.brief.deliver) startDelivering(change);
  else endJob(change, failure ? 'failed' : 'succeeded', failure);
}

/** Steering that came after the builders' last turn gets a round of its own, and the checks run again. */
function actOnLateSteering(change: BuildChange): void {
  const { state } = change;
  const unheard = state.steering.slice(state.steeringHeard);
  state.steeringHeard = state.steering.length;
  state.stage = { kind: 'repairing', after: 'checks' };
  state.verification.results = [];
  change.announce('Your steering came after the last task had ended, so the agents get another round.', {
    event: 'steering_returned',
  });
  sendBack(change, lateSteeringRequest(unheard, nextTaskNumber(state)));
}

/** A test of the tester's, or an old one, that still fails after a repair may itself be wrong. The tester decides, once. */
function askForRuling(change: BuildChange): boolean {
  const { state } = change;
  const { gate, verification } = state;
  const doubted = [
    ...verification.testerFailures.filter((test) => gate.revealed.includes(test)),
    ...verification.regressions.filter(
      (test) => verification.repairs > 0 && verification.failing.includes(test),
    ),
  ].filter((test) => !gate.disputed.includes(test));
  if (doubted.length === 0 || !canAskTester(state)) return false;
  gate.disputed.push(...doubted);
  // The coder gets another round, with the ruling.
  gate.isRepeat = false;
  askTester(change, 'ruling', rulingRequest(state, [...new Set(doubted)]));
  return true;
}

function repairOrFail(change: BuildChange, failed: CheckResult[]): void {
  const { state } = change;
  const { gate, verification } = state;
  if (state.tasks.length === 0 || gate.isRepeat || verification.repairs >= REPAIR_ROUNDS) {
    const list = failed.map((result) => `${checkOwner(result)} (${oneLine(result.command, 120)})`);
    const message = `${gate.isRepeat ? 'Failed the same way after a repair' : 'Still failing'}: ${list.join('; ')}.`;
    return finish(change, { code: 'checks_failed', message });
  }
  state.stage = { kind: 'repairing', after: 'checks' };
  const round = ++verification.repairs;
  const found =
    verification.testerFailures.length > 0
      ? ` The tester caught: ${listNames(verification.testerFailures, 3)}`
      : '';
  change.announce(`Repair round ${round} of ${REPAIR_ROUNDS} started.${found}`, {
    event: 'repair_started',
    round,
  });
  const request = repairRequest(failed, round, REPAIR_ROUNDS, nextTaskNumber(state));
  gate.revealed = [...new Set([...gate.revealed, ...verification.testerFailures])];
  // The planner has nothing to add to what the tester has found.
  if (verification.testerFailures.length === 0) sendBack(change, request);
  else sendToBuilder(change, { ...request, toBuilder: testerFailureNote(state) });
}

const failures = (results: CheckResult[]) => results.filter(({ status }) => status === 'failed');

function signature(failed: CheckResult[]): string {
  const parts = failed.map(({ command, note, output }) =>
    JSON.stringify([command, note, withoutNoise(output)]),
  );
  return [...new Set(parts)].sort().join();
}
