import { addUsage, describeUsage, noUsage } from '@crewline/contracts';
import { baselineRan } from '../baseline/baseline.ts';
import { leftUnanswered, undone } from '../conversation/conversation.ts';
import { deliveryRan } from '../delivery/delivery.ts';
import { rebaseConflicted, rebased } from '../delivery/rebase.ts';
import { conclude, decideOutcome } from '../gate/gate.ts';
import { hooksRan } from '../phases/phases.ts';
import { giveResult } from '../runs/runs.ts';
import { applyTurn } from '../runs/turns.ts';
import { wantedSteps, type Step } from '../steps.ts';
import { attemptJudged } from '../tasks/attempts.ts';
import { taskChecked, taskConflicted, taskMerged, taskPrepared } from '../tasks/tasks.ts';
import { testerPrepared, testerStopped, testsCollected } from '../tester/tester.ts';
import { overspending } from './budget.ts';
import { about, asBuild, Change, type BuildChange } from './change.ts';
import { endJob } from './ending.ts';
import type { CallResult, ProgressEvent, CallSpend, StepEvent, StepResults } from './events.ts';
import { openInput } from './inputs.ts';
import { buildOf, isDeleted, JOB_LANE, runOf, taskLane, taskOf, TESTER_LANE, workIn } from './lookups.ts';
import { prepared } from './prepared.ts';
import { settle } from './settle.ts';
import type { JobState } from './state.ts';
import { isOvertaken, recordStored, type StoredNews } from './stored-files.ts';
import { webhookTried } from './webhooks.ts';

export interface StepOutcome {
  event: StepEvent;
  spend?: CallSpend;
  stored?: StoredNews;
}

/** The commit that ends a step. Of a step that is not wanted any more, only the spend counts. */
export function endStep(state: JobState, stepId: string, outcome: StepOutcome, now: number): Change | null {
  const step = wantedSteps(state).find(({ id }) => id === stepId);
  if ((!step && !outcome.spend) || isOvertaken(state, outcome.stored)) return null;
  const change = new Change(state, now);
  if (outcome.spend) recordSpend(change, outcome.spend);
  if (!step) return change;

  change.nextEpoch(step.lane);
  if (!['yielded', 'paused'].includes(outcome.event.type)) delete change.state.decisions[step.lane];
  if (outcome.stored) recordStored(change.state, outcome.stored);
  applyEvent(change, step, outcome.event);
  return settle(change, state);
}

/** A commit within a step. Null means that the step must not go on. */
export function advanceStep(
  state: JobState,
  stepId: string,
  event: ProgressEvent,
  now: number,
  stored?: StoredNews,
): Change | null {
  const step = wantedSteps(state).find(({ id }) => id === stepId);
  if (!step || state.pause || isOvertaken(state, stored)) return null;
  const change = new Change(state, now);
  if (event.type === 'taken_up') {
    change.state.queueRank = null;
    return change;
  }
  const call = runOf(change.state, step.lane).calls.find(({ id }) => id === event.callId);
  // Of two deliveries that race, only one finds the call as it last saw it.
  if (call?.status !== event.from) return null;
  if (stored) recordStored(change.state, stored);
  recordResults(change, step, event.results);
  call.status = 'started';
  return change;
}

function applyEvent(change: Change, step: Step, event: StepEvent): void {
  const { state } = change;
  switch (event.type) {
    case 'yielded':
      return;
    case 'paused':
      // A step may have read the budget before the user raised it.
      if (state.pause || (event.reason.code === 'budget_exhausted' && !overspending(state))) return;
      return change.pause(event.reason);
    case 'confirmation_needed': {
      const { calls, results } = event;
      if (results) recordResults(change, step, results);
      const inputId = openInput(change, { type: 'confirmation', calls }, step.lane);
      const content = calls
        .map((call) => call.preview ?? `${call.name} ${JSON.stringify(call.arguments)}`)
        .join('\n');
      return change.say('tool-executor', 'user', 'question', `Allow this?\n${content}`, { inputId, calls });
    }
    case 'crashed':
      if (step.kind === 'webhook') webhookTried(asBuild(change), step.lane, event.message, false);
      else if (step.kind === 'delete') state.archive = 'deleted';
      else if (step.kind === 'finalise') state.archive = 'failed';
      else if (step.lane === TESTER_LANE) testerStopped(asBuild(change), event.message);
      else if (change.isConversation())
        leftUnanswered(change, { code: 'step_crashed', message: event.message });
      else endJob(change, 'failed', { code: 'step_crashed', message: event.message });
      return;
    case 'discovered':
      state.mcpTools = event.tools;
      for (const problem of event.problems) change.announce(problem, { event: 'warning' });
      return;
    case 'undone':
      if (change.isConversation()) undone(change, event.summary);
      return;
    case 'calls_ran':
      return recordResults(change, step, event.results);
    case 'finalised':
      state.archive = 'written';
      return;
    case 'deleted':
      state.archive = 'deleted';
      return;
    case 'replied':
    case 'model_switched':
    case 'compacted':
    case 'held':
    case 'setback':
    case 'run_failed':
      return applyTurn(change, runOf(state, step.lane), event);
    default:
      return applyBuildEvent(asBuild(change), step.lane, event);
  }
}

type BuildEvent = StepResults[
  | 'prepare'
  | 'baseline'
  | 'hooks'
  | 'prepare-task'
  | 'check'
  | 'judge'
  | 'merge'
  | 'prepare-tester'
  | 'collect-tests'
  | 'verify'
  | 'deliver'
  | 'rebase'
  | 'webhook'];

function applyBuildEvent(change: BuildChange, lane: string, event: BuildEvent): void {
  const { state } = change;
  switch (event.type) {
    case 'prepared':
      return prepared(change, event);
    case 'refused':
      return endJob(change, 'failed', event.reason);
    case 'installed':
    case 'baseline_taken':
    case 'not_started':
    case 'setup_rejected':
      return baselineRan(change, event);
    case 'hooks_ran':
      return hooksRan(change, event.head, event.failure);
    case 'task_prepared':
      return taskPrepared(change, lane, event);
    case 'task_checked':
      return taskChecked(change, lane, event);
    case 'attempt_judged':
      return attemptJudged(change, lane, event);
    case 'task_merged':
      return taskMerged(change, workIn(state, lane).task, event);
    case 'task_conflicted':
      return taskConflicted(change, workIn(state, lane).task, event.base, event.files, event.details);
    case 'tester_prepared':
      if (state.tester) testerPrepared(change, state.tester);
      return;
    case 'tests_collected':
      if (state.tester && testsCollected(change, state.tester, event)) conclude(change);
      return;
    case 'verified':
      return decideOutcome(change, event);
    case 'pushed':
    case 'proposed':
    case 'base_moved':
    case 'not_delivered':
      return deliveryRan(change, event);
    case 'rebased':
      return rebased(change, event);
    case 'rebase_conflicted':
      return rebaseConflicted(change, event.files);
    case 'webhook_tried':
      return webhookTried(change, lane, event.error, event.mayRetry);
  }
}

function recordResults(change: Change, step: Step, results: CallResult[]): void {
  const run = runOf(change.state, step.lane);
  for (const result of results) giveResult(change, run, result.callId, result, 'tool-executor');
}

function recordSpend(change: Change, { runId, model, usage, durationMs, warning }: CallSpend): void {
  const { state } = change;
  const run = runOf(state, runId);
  const { agent, task } = run;
  const before = state.spend[agent] ?? { usage: noUsage, modelMs: 0 };
  state.spend[agent] = { usage: addUsage(before.usage, usage), modelMs: before.modelMs + durationMs };
  const owner = task === null ? null : taskOf(buildOf(state), task);
  const attempt = owner?.attempts.find((one) => taskLane({ ...owner, ...one }) === runId);
  for (const payer of [owner, attempt]) if (payer) payer.usage = addUsage(payer.usage, usage);
  if (state.ending) {
    // The log is closed, but the archive must show what was paid.
    if (isDeleted(state)) return;
    state.archive = 'due';
    change.nextEpoch(JOB_LANE);
    return;
  }
  const where = about(run);
  const metadata = { event: 'model_called', ...where, model, usage, durationMs } as const;
  change.say(agent, 'pipeline', 'status', `${model}: ${describeUsage(usage)}`, metadata);
  if (warning) change.announce(warning, { event: 'warning', ...where });
}
