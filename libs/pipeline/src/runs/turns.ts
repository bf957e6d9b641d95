// What a model's reply, or a failed model call, does to its run.
import {
  addCheckTool,
  askUserTool,
  reportFindingTool,
  assignTaskTool,
  oneLine,
  taskCompleteTool,
  type AssistantEntry,
  type ToolCall,
  type ToolResult,
} from '@crewline/contracts';
import { setupRunEnded } from '../baseline/baseline.ts';
import { recordAnswer, compactedOnRequest, leftUnanswered } from '../conversation/conversation.ts';
import { addCheck } from '../gate/added-checks.ts';
import { recordRemarks } from '../gate/remarks.ts';
import { noteUnseenPictures } from '../job/attachments.ts';
import { about, asBuild, type BuildChange, type Change } from '../job/change.ts';
import { endJob } from '../job/ending.ts';
import type { TurnEvent } from '../job/events.ts';
import { askQuestions } from '../job/inputs.ts';
import { roleOf, SETUP_LANE, TESTER_LANE, workIn } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import { describeFinding, documentIn, objectionToPrd } from '../phases/documents.ts';
import { phaseRunEnded } from '../phases/phases.ts';
import { assignTasks, type AssignCall } from '../tasks/assignments.ts';
import { takeUncoveredNote, workFailed } from '../tasks/tasks.ts';
import { testerRunEnded, testerStopped } from '../tester/tester.ts';
import type { Run } from './run-state.ts';
import { giveResult, instruct, isOpen } from './runs.ts';

const MAX_FINDINGS = 50;

export function applyTurn(change: Change, run: Run, event: TurnEvent): void {
  const waitedFor = run.wait?.reason.code;
  run.wait = null;
  switch (event.type) {
    case 'replied':
      run.inbox.splice(0, event.inboxTaken);
      if (
        change.isBuild() &&
        run.inbox.length === 0 &&
        (run.task !== null || roleOf(change.state, run) === 'plans')
      )
        change.state.steeringHeard = change.state.steering.length;
      for (const content of event.heard) change.remember(run, { role: 'user', content });
      for (const note of event.heard.slice(event.inboxTaken)) {
        change.say('pipeline', run.agent, 'feedback', note, about(run));
      }
      if (event.blindModel && change.isBuild()) noteUnseenPictures(change, event.blindModel);
      return takeReply(change, run, event.reply);
    case 'model_switched':
      Object.assign(run, { isOnFallback: event.isOnFallback, setbacks: {}, windowTokens: null });
      return change.announce(event.message, { event: 'model_switched', ...about(run) });
    case 'compacted': {
      const how =
        event.compaction.summary?.before === run.compaction.summary?.before ? 'masked' : 'summarised';
      run.compaction = event.compaction;
      if (change.isConversation() && change.state.pendingAction === 'compact')
        return compactedOnRequest(change);
      return change.announce(`Older turns of ${run.agent} were ${how} to fit the window.`, {
        event: 'compacted',
        ...about(run),
      });
    }
    case 'held':
      run.wait = { reason: event.reason, until: change.now + event.waitMs };
      if (waitedFor !== event.reason.code)
        change.announce(event.reason.message, { event: event.reason.code, ...about(run) });
      return;
    case 'setback':
      return takeSetback(change, run, event);
    case 'run_failed':
      run.stage = 'idle';
      if (change.isConversation()) return leftUnanswered(change, event.reason);
      if (run.id === SETUP_LANE) return setupRunEnded(asBuild(change), false);
      if (run.id === TESTER_LANE) return testerStopped(asBuild(change), event.reason.message);
      if (run.task === null) return endJob(change, 'failed', event.reason);
      return workFailed(asBuild(change), run.id, event.reason);
  }
}

function takeSetback(change: Change, run: Run, event: Extract<TurnEvent, { type: 'setback' }>): void {
  const { remedy, message, waitMs, note } = event;
  const code = remedy === 'wait' ? 'rate_limited' : 'model_retry';
  run.setbacks[remedy] = (run.setbacks[remedy] ?? 0) + 1;
  run.windowTokens = event.windowTokens ?? run.windowTokens;
  if (waitMs > 0) run.wait = { reason: { code, message }, until: change.now + waitMs };
  change.announce(message, { event: code, ...about(run), remedy, waitMs });
  if (note) {
    change.remember(run, { role: 'user', content: note });
    change.say('pipeline', run.agent, 'feedback', note, about(run));
  }
}

function takeReply(change: Change, run: Run, reply: AssistantEntry): void {
  run.turns++;
  run.setbacks = {};
  run.replyIndex = run.historyLength;
  change.remember(run, reply);
  if (reply.calls.length === 0) return endRun(change, run, reply.content);

  if (reply.content.trim())
    change.say(run.agent, 'pipeline', 'status', reply.content, { event: 'said', ...about(run) });
  run.stage = 'calling';
  run.calls = reply.calls.map(({ id, name }) => ({ id, name, status: 'waiting' }));
  const assignments: AssignCall[] = [];
  for (const call of reply.calls) {
    if (call.problem) {
      logCall(change, run, call, 'pipeline');
      giveResult(change, run, call.id, { ok: false, content: call.problem }, 'pipeline');
    } else if (call.name === taskCompleteTool.name) {
      const { result, ...remarks } = taskCompleteTool.arguments.parse(call.arguments);
      run.offeredResult = change.isBuild() ? documentIn(change.state, run, result, reply.content) : result;
      if (change.isBuild()) recordRemarks(change, run, remarks);
    } else if (change.isBuild() && [addCheckTool.name, reportFindingTool.name].includes(call.name)) {
      logCall(change, run, call, 'pipeline');
      giveResult(change, run, call.id, recordCheckOrFinding(change.state, run, call), 'pipeline');
    } else if (call.name === askUserTool.name) {
      askQuestions(change, run, call.id, askUserTool.arguments.parse(call.arguments).questions);
    } else if (call.name === assignTaskTool.name) {
      assignments.push({ callId: call.id, assignment: assignTaskTool.arguments.parse(call.arguments) });
    } else {
      logCall(change, run, call, 'tool-executor');
      for (const open of run.calls) if (open.id === call.id) open.status = 'pending';
    }
  }
  if (change.isBuild()) assignTasks(change, run, assignments);
}

function recordCheckOrFinding(state: BuildState, run: Run, { name, arguments: given }: ToolCall): ToolResult {
  if (name === addCheckTool.name) return addCheck(state, run, addCheckTool.arguments.parse(given));
  const { findings } = state.review;
  if (findings.length >= MAX_FINDINGS)
    return { ok: false, content: `A review has at most ${MAX_FINDINGS} findings.` };
  findings.push(describeFinding(reportFindingTool.arguments.parse(given)));
  return { ok: true, content: 'Noted.' };
}

function logCall(change: Change, run: Run, call: ToolCall, receiver: string): void {
  const metadata = { ...about(run), tool: call.name, callId: call.id, arguments: call.arguments };
  const { file_path: file, command, path, src, dst } = call.arguments;
  const first = Object.values(call.arguments).find((value) => typeof value === 'string');
  const subjects = src && dst ? [src, '→', dst] : [file ?? command ?? (Array.isArray(path) ? path : first)];
  const shown = subjects.flat().filter((value) => typeof value === 'string');
  const content = `${call.name} ${oneLine(shown.join(' '))}`.trim();
  change.say(run.agent, receiver, 'tool_call', content, metadata);
}

/** Once only `task_complete` lacks a result, the run ends or takes its next turn. */
export function closeTurn(change: Change, run: Run): void {
  const open = run.calls.filter(isOpen);
  if (run.stage !== 'calling' || open.some(({ name }) => name !== taskCompleteTool.name)) return;

  const result = run.offeredResult;
  const objection = objectionToEnding(run);
  for (const { id } of open) {
    if (objection) giveResult(change, run, id, { ok: false, content: objection }, 'pipeline');
    else giveResult(change, run, id, { ok: true, content: 'Received.' });
  }
  Object.assign(run, { stage: 'thinking', calls: [], offeredResult: null });
  if (result !== null && !objection) endRun(change, run, result);
}

function objectionToEnding(run: Run): string | null {
  const failed = run.calls.find(({ status }) => status === 'failed');
  if (failed)
    return `Not complete: ${failed.name} failed in this turn. Deal with that, then call task_complete again.`;
  if (run.calls.some(({ name }) => name === askUserTool.name)) {
    return 'Not complete: you wrote this before the answers came. Call task_complete again with them in mind.';
  }
  return null;
}

function endRun(change: Change, run: Run, result: string): void {
  if (change.isConversation()) recordAnswer(change, result);
  else endBuildRun(asBuild(change), run, result);
}

function endBuildRun(change: BuildChange, run: Run, result: string): void {
  // Steering that came during the last turn still gets a turn of its own.
  if (run.inbox.length > 0) return;
  const uncovered = roleOf(change.state, run) === 'plans' && takeUncoveredNote(change.state);
  const objection = uncovered || objectionToPrd(change.state, run, result);
  if (objection) return instruct(change, run, 'feedback', objection);

  run.stage = 'idle';
  if (run.task === null && run.id !== SETUP_LANE && run.id !== TESTER_LANE)
    return phaseRunEnded(change, run, result);
  change.say(run.agent, 'pipeline', 'result', result, about(run));
  if (run.task !== null) Object.assign(workIn(change.state, run.id).work, { result, stage: 'checking' });
  else if (run.id === TESTER_LANE) testerRunEnded(change, result);
  else setupRunEnded(change, true);
}
