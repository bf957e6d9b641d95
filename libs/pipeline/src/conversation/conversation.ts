// A conversation's one run: it is idle until a message comes, answers it, and is idle again.
import {
  limits,
  oneLine,
  plural,
  type ConversationChange,
  type FailureCode,
  type Reason,
  type UndoSummary,
} from '@crewline/contracts';
import { about, type Change } from '../job/change.ts';
import { Refusal, type ConversationCommand } from '../job/events.ts';
import { CONVERSATION_LANE, JOB_LANE, runOf } from '../job/lookups.ts';
import type { ConversationState } from '../job/state.ts';
import { stopRun, wake } from '../runs/runs.ts';

type ConversationUpdate = Change<ConversationState>;

const partsOf = ({ state }: ConversationUpdate) => ({ state, run: runOf(state, CONVERSATION_LANE) });

export function applyConversationCommand(change: ConversationUpdate, command: ConversationCommand): void {
  if (command.type === 'say') say(change, command.text);
  else if (command.type === 'change') changeSettings(change, command.change);
  else startUndo(change);
}

/** A message that comes while the agent works is heard on its next turn. Any message ends a pause. */
function say(change: ConversationUpdate, text: string): void {
  const { state, run } = partsOf(change);
  if (run.inbox.length >= limits.unreadMessages)
    throw new Refusal('limit_reached', `At most ${limits.unreadMessages} messages can wait for the agent.`);
  change.say('user', run.agent, 'input', text, about(run));
  Object.assign(state, { title: state.title || oneLine(text, 80), answer: null, failure: null });
  state.pause = null;
  run.setbacks = {};
  run.inbox.push(text);
  if (run.stage !== 'idle' || state.pendingAction) return;
  // A server may have come back, or have new tools.
  if (state.agent.mcp.length > 0) state.mcpTools = null;
  finishWork(change);
}

/** Ends the work in hand, and begins on the messages that wait. */
function finishWork(change: ConversationUpdate): void {
  const { state, run } = partsOf(change);
  state.pendingAction = null;
  run.stage = 'idle';
  if (run.inbox.length > 0) run.compaction = { ...run.compaction, request: run.historyLength };
  for (const text of run.inbox.splice(0)) wake(change, run, text);
}

export function recordAnswer(change: ConversationUpdate, answer: string): void {
  const { state, run } = partsOf(change);
  change.say(run.agent, 'user', 'result', answer, about(run));
  if (run.inbox.length === 0) state.answer = answer;
  finishWork(change);
}

/** What would fail a job costs a conversation only the answer to one message. */
export function leftUnanswered(change: ConversationUpdate, reason: Reason<FailureCode>): void {
  interrupt(change);
  change.state.failure = reason;
  change.announce(`No answer (${reason.code}): ${reason.message}`, { event: 'unanswered', reason });
}

/** The model is told, or it would take up the stopped request again with the next message. */
export function stopOnRequest(change: ConversationUpdate): void {
  const { state, run } = partsOf(change);
  const wasAnswering = (run.stage !== 'idle' && !state.pendingAction) || run.inbox.length > 0;
  interrupt(change);
  const content = '(I stopped you here. Do not go on with that unless I ask again.)';
  if (wasAnswering) change.remember(run, { role: 'user', content });
}

/** Stops whatever is under way. Messages that were waiting stay in the history, unanswered. */
function interrupt(change: ConversationUpdate): void {
  const { state, run } = partsOf(change);
  stopRun(change, run, 'Stopped before its end. It may have done a part of its work.');
  for (const content of run.inbox.splice(0)) change.remember(run, { role: 'user', content });
  state.pendingAction = null;
  Object.assign(state, { inputs: [], decisions: {}, pause: null, mcpTools: state.mcpTools ?? [] });
  state.cancels++;
  // A step that is still in flight must not be taken for the next one of its kind.
  for (const lane of [CONVERSATION_LANE, JOB_LANE]) change.nextEpoch(lane);
}

function changeSettings(change: ConversationUpdate, { model, system, history }: ConversationChange): void {
  const { state, run } = partsOf(change);
  const log = (
    event: 'model_changed' | 'system_changed' | 'history_reset' | 'compaction_asked',
    content: string,
  ) => change.say('user', run.agent, 'status', content, { event });
  if (model !== undefined) {
    state.agent.model = model;
    Object.assign(run, { windowTokens: null, setbacks: {} });
    if (state.pause?.code.startsWith('model_')) state.pause = null;
    log('model_changed', `Model changed to ${model ?? 'the default'}.`);
  }
  if (system !== undefined) {
    state.agent.prompt = system;
    log('system_changed', `System prompt changed to:\n${system}`);
  }
  if (!history) return;
  if (run.stage !== 'idle' || state.pendingAction)
    throw new Refusal('conversation_busy', 'The agent is at work. Wait for its answer, or cancel it, first.');

  state.failure = null;
  const end = run.historyLength;
  if (history === 'reset') {
    run.compaction = { request: end, maskedBefore: end, summary: { text: '', before: end } };
    log('history_reset', 'History reset.');
  } else if (end > (run.compaction.summary?.before ?? 0)) {
    state.pendingAction = 'compact';
    Object.assign(run, { stage: 'thinking', turns: 0, compaction: { ...run.compaction, request: end } });
    log('compaction_asked', 'Compact the history.');
  }
}

export function compactedOnRequest(change: ConversationUpdate): void {
  change.announce('History compacted to a summary.', { event: 'history_compacted' });
  finishWork(change);
}

function startUndo(change: ConversationUpdate): void {
  const { state } = change;
  if (state.folder === null)
    throw new Refusal('nothing_to_undo', 'This conversation works in no folder, so it has nothing to undo.');
  if (state.pendingAction === 'undo') return;
  stopOnRequest(change);
  Object.assign(state, { pendingAction: 'undo', undo: null, failure: null });
  change.say('user', 'tool-executor', 'input', 'Undo the changes to the folder.', { event: 'undo_asked' });
}

export function undone(change: ConversationUpdate, summary: UndoSummary): void {
  const { state, run } = partsOf(change);
  state.undo = summary;
  const lines = [
    `Undo took back ${plural(summary.restored, 'change')}.`,
    ...summary.problems.map(({ what, why }) => `Not undone: ${what} (${why})`),
  ];
  change.say('tool-executor', 'user', 'result', lines.join('\n'), { event: 'undone', ...summary });
  if (summary.restored > 0) {
    const content = 'I have undone your changes to the folder. Look again before you rely on what you saw.';
    change.remember(run, { role: 'user', content });
  }
  finishWork(change);
}
