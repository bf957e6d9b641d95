// Best of N: several coders get one task, and the evidence picks the work that is merged.
import {
  noUsage,
  plural,
  requirementsNamedIn,
  type Findings,
  type JobTask,
  type Score,
  type VerificationPlan,
} from '@crewline/contracts';
import { replaceFailed } from '../gate/added-checks.ts';
import { verificationPlan } from '../gate/checks.ts';
import { builderGaps } from '../gate/remarks.ts';
import { requirementsOf } from '../gate/requirements.ts';
import type { BuildChange } from '../job/change.ts';
import type { StepResults } from '../job/events.ts';
import { recordLeftOut } from '../job/left-out.ts';
import { isEnded, taskIn, taskLane, workIn } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import { stopRun } from '../runs/runs.ts';
import { unstartedWork } from './own-tasks.ts';
import type { Attempt, Task } from './task-state.ts';
import { testEditsOf } from './test-edits.ts';

export function startTask({ brief }: BuildState, task: Task): void {
  const isAlone = brief.attempts === 1 || task.role !== 'builds' || task.conflicts.length > 0;
  task.stage = isAlone ? 'preparing' : 'competing';
  if (isAlone) return;
  task.attempts = Array.from({ length: brief.attempts }, (_, index) => ({
    ...unstartedWork(index + 1),
    stage: 'preparing',
    score: null,
    leftOut: [],
    usage: noUsage,
  }));
}

/** The final checks as they would be if this attempt were merged, without those of tasks that it does not build on. */
export function attemptPlan(state: BuildState, lane: string, changedTests: string[]): VerificationPlan {
  const work = taskIn(state, lane);
  const task = { ...work, commit: work.snapshot, changedTests };
  const own = requirementsFor(state, task);
  const earlier = state.tasks.filter(
    ({ number, stage }) => isEnded(stage) && (task.isRepair || task.dependsOn.includes(number)),
  );
  const before = { ...state, tasks: earlier, project: { ...state.project, head: task.base } };
  return verificationPlan({
    ...state,
    tasks: [...earlier, task],
    project: { ...state.project, head: task.snapshot },
    testEdits: testEditsOf(before, task),
    addedChecks: state.addedChecks.filter((check) =>
      check.source === 'tester'
        ? own.length === 0 || own.includes(check.requirement)
        : check.task !== task.number || check.lane === lane,
    ),
  });
}

/** A task that the planner did not assign answers for them all. */
function requirementsFor(state: BuildState, { assignedBy, requirements }: Task): string[] {
  return assignedBy ? requirements : requirementsOf(state).map(({ id }) => id);
}

export function attemptJudged(change: BuildChange, lane: string, judged: StepResults['judge']): void {
  const { task, work } = workIn(change.state, lane);
  if (!('score' in work)) return;
  work.score = { ...faultsOf(change.state, lane, judged.findings), changedLines: judged.changedLines };
  change.announce(`Attempt ${work.attempt} at task ${task.number}: ${describeScore(work.score)}.`, {
    event: 'attempt_judged',
    task: task.number,
  });
}

function faultsOf(state: BuildState, lane: string, findings: Findings): Omit<Score, 'changedLines'> {
  const task = taskIn(state, lane);
  const [all, own] = [requirementsOf(state).map(({ id }) => id), requirementsFor(state, task)];
  const isOthers = (test: string) => {
    const ids = requirementsNamedIn(test, all);
    return !task.isRepair && ids.length > 0 && !ids.some((id) => own.includes(id));
  };
  const unchecked = own.filter((id) => findings.requirements[id]?.status !== 'checked');
  const lacksEvidence = own.length === 0 && findings.evidence.length === 0 && !findings.isUsersWord;
  const doubts = [
    ...unchecked,
    ...findings.flaky,
    ...findings.retired.filter(({ isAllowed }) => !isAllowed),
    ...builderGaps({ tasks: [task], remarks: state.remarks, earlierGaps: [] }),
  ];
  return {
    passing: findings.passing,
    failing: findings.failing.filter((test) => !isOthers(test) || findings.regressions.includes(test)).length,
    unproven: doubts.length + Number(lacksEvidence),
  };
}

const describeScore = ({ failing, unproven, changedLines }: Score) =>
  `${failing} failing, ${unproven} unproven, ${plural(changedLines, 'changed line')}`;

/** Code that does not even load fails only once, so among attempts that fail, the tests that pass count first. */
function compareScores(a: Score, b: Score): number {
  return (
    Number(a.changedLines === 0) - Number(b.changedLines === 0) ||
    (a.failing > 0 && b.failing > 0 ? b.passing - a.passing : 0) ||
    a.failing - b.failing ||
    a.unproven - b.unproven ||
    a.changedLines - b.changedLines
  );
}

/**
 * The choice is made once no attempt is left that could show better evidence. Those that have been handed in are
 * waited for, since they may be as good and smaller. If all have failed, so has the task.
 */
export function chooseWinner(change: BuildChange, task: Task): void {
  const judged = task.attempts.flatMap((attempt) =>
    attempt.score ? { ...attempt, score: attempt.score } : [],
  );
  const [best] = judged.sort((a, b) => compareScores(a.score, b.score));
  const open = task.attempts.filter(({ stage, score }) => !score && !isEnded(stage));
  const isFlawless = best?.score.failing === 0 && best.score.unproven === 0 && best.score.changedLines > 0;
  if (open.some(({ stage }) => !isFlawless || stage === 'checking' || stage === 'checked')) return;
  const winner = best ?? task.attempts[0];
  if (!winner) return;

  const { score, leftOut, usage: _, ...work } = winner;
  for (const attempt of task.attempts) {
    if (attempt.attempt !== work.attempt) drop(change, task, attempt);
    else if (score) attempt.stage = 'succeeded';
  }
  Object.assign(task, work);
  recordLeftOut(change, task.number, leftOut);
  if (!score) return;
  const { addedChecks, runs } = change.state;
  for (const check of addedChecks.filter(({ lane }) => lane === taskLane(task)))
    replaceFailed(change.state, check);
  const run = runs[taskLane(task)];
  // A steering note that came after it had handed in was heard only by the others.
  if (run && run.inbox.length > 0) {
    task.stage = 'coding';
    Object.assign(run, { stage: 'thinking', turns: 0 });
  }
  const stopped = open.length > 0 ? ` ${plural(open.length, 'other')} stopped.` : '';
  change.announce(`Attempt ${work.attempt} wins task ${task.number}.${stopped}`, {
    event: 'attempt_chosen',
    task: task.number,
  });
}

/** Nothing that a loser asked, guessed or added stays in the job. */
function drop(change: BuildChange, { number }: Task, attempt: Attempt): void {
  const { state } = change;
  const lane = taskLane({ number, attempt: attempt.attempt });
  const run = state.runs[lane];
  if (run) stopRun(change, run, 'Another attempt won first.');
  if (!attempt.score && !isEnded(attempt.stage)) attempt.stage = 'cancelled';
  state.inputs = state.inputs.filter((input) => input.lane !== lane);
  state.addedChecks = state.addedChecks.filter((check) => check.lane !== lane);
  for (const key of [lane, `${lane}-questions`]) delete state.remarks[key];
}

export function viewAttempts(task: Task): JobTask['attempts'] {
  function statusOf({ stage, score }: Attempt) {
    if (stage === 'failed') return 'failed';
    if (task.stage === 'competing') return 'running';
    if (!score) return 'stopped';
    return stage === 'succeeded' ? 'won' : 'lost';
  }
  return task.attempts.map((one) => ({
    number: one.attempt,
    status: statusOf(one),
    score: one.score,
    usage: one.usage,
  }));
}
