// The tester writes tests beside the coders, in a folder without their work. Its files join theirs only for the final
// checks and in the result, so no coder reads or edits them.
import { listNames, oneLine, plural, requirementsNamedIn, TESTER_AGENT } from '@crewline/contracts';
import { requirementsOf } from '../gate/requirements.ts';
import type { BuildChange } from '../job/change.ts';
import type { StepResults } from '../job/events.ts';
import { currentPhase, isDelivering, runOf, TESTER_LANE } from '../job/lookups.ts';
import type { BuildState, Tester } from '../job/state.ts';
import { addRun, instruct, stopRun } from '../runs/runs.ts';
import { testerBriefing } from './tester-text.ts';

/** It starts with its phase's first task, so that it knows the plan. */
export function scheduleTester({ state }: BuildChange): void {
  if (state.stage.kind !== 'verifying' && !isDelivering(state)) passOnSteering(state);
  const isDue = state.tasks.some(
    ({ role, stage }) => role === 'builds' && (stage === 'preparing' || stage === 'competing'),
  );
  if (state.tester || !isDue || !currentPhase(state).tester) return;
  const unused = { snapshot: null, files: [], hasAddedCheck: false, result: '' };
  state.tester = { stage: 'preparing', request: 'tests', base: state.project.head, ...unused };
}

/** A correction from the user may change what the tests must expect. */
export function passOnSteering({ tester, runs }: BuildState): void {
  const run = runs[TESTER_LANE];
  if (tester?.stage !== 'resting' || !run || run.inbox.length === 0) return;
  Object.assign(tester, { stage: 'writing', request: 'tests' });
  Object.assign(run, { stage: 'thinking', turns: 0 });
}

export function testerPrepared(change: BuildChange, tester: Tester): void {
  tester.stage = 'writing';
  change.announce("The tester started. It does not see the coders' work.", { event: 'tester_started' });
  instruct(change, addRun(change, TESTER_LANE, TESTER_AGENT, null), 'input', testerBriefing(change.state));
}

export function askTester(change: BuildChange, request: Tester['request'], content: string): void {
  const { state } = change;
  if (!state.tester) return;
  Object.assign(state.tester, { stage: 'writing', request, hasAddedCheck: false });
  const what = request === 'ruling' ? 'to rule on tests that still fail' : 'for more tests';
  change.announce(`The tester is asked ${what}.`, { event: 'tester_asked' });
  instruct(change, runOf(state, TESTER_LANE), 'feedback', content);
}

/** A tester that could not go on fails no job. What it has written counts. */
export function testerStopped(change: BuildChange, why: string): void {
  const { tester, runs } = change.state;
  const run = runs[TESTER_LANE];
  change.announce(`The tester stopped: ${why}`, { event: 'warning' });
  if (run) {
    stopRun(change, run, 'The tester stopped first.');
    run.inbox = [];
  }
  if (tester)
    Object.assign(tester, { stage: tester.stage === 'writing' ? 'collecting' : 'resting', result: '' });
}

export function testerRunEnded({ state }: BuildChange, result: string): void {
  if (state.tester) Object.assign(state.tester, { stage: 'collecting', result });
}

/** Says whether the tester was asked about the final checks and has changed nothing, so that their findings stand. */
export function testsCollected(
  change: BuildChange,
  tester: Tester,
  collected: StepResults['collect-tests'],
): boolean {
  const { state } = change;
  const { snapshot, files, dropped } = collected;
  const hasChanged = tester.hasAddedCheck || snapshot !== tester.snapshot;
  Object.assign(tester, { stage: 'resting', snapshot, files });
  const checks = state.addedChecks.filter(({ source, isReplaced }) => source === 'tester' && !isReplaced);
  const news = [
    hasChanged
      ? `The tester has ${plural(files.length, 'test file')} and ${plural(checks.length, 'check')}.`
      : 'The tester changed nothing.',
    dropped.length > 0 &&
      `These are not test files, or are protected, and were left out: ${listNames(dropped)}.`,
  ];
  change.announce(news.filter(Boolean).join(' '), { event: 'tests_collected' });
  if (hasChanged) state.gate.failedOn.tests = [];
  if (hasChanged && tester.request === 'ruling') recordCorrections(state, tester);
  return tester.request !== 'tests' && !hasChanged;
}

function recordCorrections(state: BuildState, { result }: Tester): void {
  const { gate, verification, addedChecks } = state;
  const ids = requirementsOf(state).map(({ id }) => id);
  for (const test of verification.testerFailures.filter((name) => gate.disputed.includes(name))) {
    const reason = `changed after a dispute. ${oneLine(result, 500)}`;
    gate.corrections.push({ test, by: 'tester', reason, isProjects: false, isAllowed: true });
    const given = addedChecks.flatMap(({ command, requirement }) => (command === test ? requirement : []));
    gate.corrected = [...new Set([...gate.corrected, ...requirementsNamedIn(test, ids), ...given])];
    gate.revealed = gate.revealed.filter((other) => other !== test);
  }
}
