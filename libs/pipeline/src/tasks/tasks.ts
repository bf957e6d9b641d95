// A task goes: waiting, preparing, coding, checking, checked, merging. A failed check or a conflict
// sends it back to coding.
import { plural, type FailureCode, type Reason } from '@crewline/contracts';
import { logCheck } from '../gate/verifying.ts';
import { uncoveredRequirements } from '../gate/requirements.ts';
import type { BuildChange } from '../job/change.ts';
import type { CheckedTask, MergedTask, StepResults } from '../job/events.ts';
import { MAX_LEFT_OUT, recordLeftOut } from '../job/left-out.ts';
import { isEnded, runOf, taskIn, taskLane, taskOf, workIn } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import {
  conflictNote,
  failedCheckNote,
  markersNote,
  taskBriefing,
  taskReport,
  uncoveredNote,
} from '../phases/briefings.ts';
import { ownTaskEnded } from '../phases/phases.ts';
import { paragraphs } from '../phases/prompt-parts.ts';
import { addRun, giveResult, instruct } from '../runs/runs.ts';
import { chooseWinner, startTask } from './attempts.ts';
import type { EndedStage, Task } from './task-state.ts';
import { testEditsOf } from './test-edits.ts';

const CHECK_ROUNDS = 3;
const CONFLICT_ROUNDS = 5;

/** Starts, skips and merges whatever can be. Tasks are stored after those that they depend on. */
export function scheduleTasks(change: BuildChange): void {
  const { state } = change;
  for (const task of state.tasks.filter(({ stage }) => stage === 'competing')) {
    chooseWinner(change, task);
    if (task.stage === 'failed') endTask(change, task, 'failed');
  }
  for (const task of state.tasks.filter(({ stage }) => stage === 'waiting')) {
    const dependencies = task.dependsOn.map((number) => taskOf(state, number));
    const broken = dependencies.find(({ stage }) => isEnded(stage) && stage !== 'succeeded');
    if (broken) {
      const fate = broken.stage === 'failed' ? 'failed' : 'was skipped';
      const message = `It depends on task ${broken.number}, which ${fate}. Assign it again under a new number.`;
      task.problem = { code: null, message };
      endTask(change, task, 'skipped');
    } else if (
      state.baseline?.isReady !== false &&
      dependencies.every(({ stage }) => stage === 'succeeded')
    ) {
      startTask(state, task);
    }
  }
  const next = state.tasks.find(({ stage }) => stage === 'checked');
  if (next && !state.tasks.some(({ stage }) => stage === 'merging')) next.stage = 'merging';
}

export function taskPrepared(
  change: BuildChange,
  lane: string,
  { base, installProblem }: StepResults['prepare-task'],
): void {
  const { state } = change;
  const { task, work } = workIn(state, lane);
  work.base = base;
  work.stage = 'coding';
  const which = work === task ? '' : ` (attempt ${work.attempt} of ${task.attempts.length})`;
  change.announce(`Task ${task.number} started${which}: ${task.title}`, {
    event: 'task_started',
    task: task.number,
  });
  const run = addRun(change, lane, task.agent, task.number);
  instruct(change, run, 'input', taskBriefing(state, taskIn(state, lane), installProblem));
  state.steeringHeard = state.steering.length;
}

export function taskChecked(change: BuildChange, lane: string, checked: CheckedTask): void {
  const { task, work } = workIn(change.state, lane);
  const { result, restored, unresolved } = checked;
  const hasGivenUp = work.checkResult?.status === 'failed' && work.snapshot === checked.snapshot;
  work.isFlaky ||= hasGivenUp && result?.status === 'passed';
  if (result?.status === 'failed') work.failedSnapshot ??= checked.snapshot;
  work.snapshot = checked.snapshot;
  work.checkResult = result;
  work.restored = [...new Set([...work.restored, ...restored])];
  if (restored.length > 0) {
    change.announce(`Protected files restored: ${restored.join(', ')}`, {
      event: 'files_restored',
      task: task.number,
    });
  }
  if ('leftOut' in work) work.leftOut = checked.leftOut.slice(0, MAX_LEFT_OUT);
  else recordLeftOut(change, task.number, checked.leftOut);
  if (result) logCheck(change, { ...result, task: task.number });

  if (unresolved.length > 0) {
    returnConflict(change, task, unresolved, markersNote(unresolved));
  } else if (result?.status === 'failed' && !hasGivenUp && work.failedChecks++ < CHECK_ROUNDS) {
    returnToCoder(change, lane, failedCheckNote(result, checked));
  } else if (change.state.stage.kind === 'resolving') {
    // Its work lands with the rebase, and not on main as it is.
    endTask(change, task, 'succeeded');
  } else {
    // Work that fails its check is merged too, so that a repair builds on it. The gate runs that check again.
    work.stage = 'checked';
  }
}

export function taskConflicted(
  change: BuildChange,
  task: Task,
  base: string | null,
  files: string[],
  details: string,
) {
  task.base = base;
  // From here on its snapshots also hold other tasks' work.
  task.failedSnapshot = null;
  const content = `Task ${task.number} conflicts with merged work in ${files.join(', ')}.`;
  change.announce(content, { event: 'task_conflicted', task: task.number });
  returnConflict(change, task, files, conflictNote(files, details));
}

export function taskMerged(change: BuildChange, task: Task, merged: MergedTask) {
  task.commit = merged.commit;
  task.files = merged.files;
  task.changedCode = merged.changedCode;
  task.changedTests = merged.changedTests;
  change.state.testEdits.push(...testEditsOf(change.state, task));
  change.state.project.head = merged.commit ?? change.state.project.head;
  if (task.checkResult?.status !== 'failed') endTask(change, task, 'succeeded');
  else
    failTask(
      change,
      task,
      'checks_failed',
      `${task.checkResult.source === 'install' ? 'Installing its dependencies' : 'Its check'} fails after ${plural(task.failedChecks, 'round')}.`,
    );
}

/** The coder in this lane cannot go on. */
export function workFailed(change: BuildChange, lane: string, reason: Reason<FailureCode>): void {
  const { task, work } = workIn(change.state, lane);
  if (work === task) return failTask(change, task, reason.code, reason.message);
  Object.assign(work, { stage: 'failed', problem: reason });
  change.announce(`Attempt ${work.attempt} at task ${task.number} failed. ${reason.message}`, {
    event: 'attempt_judged',
    task: task.number,
  });
}

function failTask(change: BuildChange, task: Task, code: FailureCode, message: string): void {
  task.problem = { code, message };
  endTask(change, task, 'failed');
}

function returnConflict(change: BuildChange, task: Task, files: string[], note: string): void {
  task.conflicts = files;
  if (task.conflictRounds++ < CONFLICT_ROUNDS) returnToCoder(change, taskLane(task), note);
  else failTask(change, task, 'no_progress', `Its conflict in ${files.join(', ')} was not resolved.`);
}

function returnToCoder(change: BuildChange, lane: string, note: string): void {
  workIn(change.state, lane).work.stage = 'coding';
  instruct(change, runOf(change.state, lane), 'feedback', note);
}

function endTask(change: BuildChange, task: Task, stage: EndedStage): void {
  const { state } = change;
  task.stage = stage;
  const metadata = { event: 'task_ended', task: task.number, status: stage, commit: task.commit } as const;
  if (!task.assignedBy) {
    change.say(task.agent, 'pipeline', 'result', taskReport(state, task), metadata);
    return ownTaskEnded(change, task);
  }
  const planner = runOf(state, task.assignedBy.runId);
  // Said with the last result, it costs no turn of its own.
  const isLastResult = planner.offeredResult === null && state.tasks.every((other) => isEnded(other.stage));
  const content = paragraphs(taskReport(state, task), isLastResult && takeUncoveredNote(state));
  change.say(stage === 'skipped' ? 'pipeline' : task.agent, planner.agent, 'result', content, metadata);
  giveResult(change, planner, task.assignedBy.callId, { ok: stage === 'succeeded', content });
}

/** The planner is told once about requirements that no task covers. */
export function takeUncoveredNote(state: BuildState): string | null {
  const uncovered = state.toldOfUncovered ? [] : uncoveredRequirements(state);
  if (uncovered.length === 0) return null;
  state.toldOfUncovered = true;
  return uncoveredNote(uncovered);
}
