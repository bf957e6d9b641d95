// A conversation's one run: it rests until it is spoken to, answers, and rests again.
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
import { Refusal, type ChatCommand } from '../job/events.ts';
import { CHAT_LANE, JOB_LANE, runOf } from '../job/lookups.ts';
import type { Chat, Run } from '../job/state.ts';
import { stopRun, wake } from '../runs/runs.ts';

function partsOf({ state }: Change): { chat: Chat; run: Run } {
  if (!state.chat) throw new Error(`${state.id} is not a conversation`);
  return { chat: state.chat, run: runOf(state, CHAT_LANE) };
}

export function applyChatCommand(change: Change, command: ChatCommand): void {
  if (command.type === 'say') say(change, command.text);
  else if (command.type === 'change') alter(change, command.change);
  else startUndo(change);
}

/** A message that comes while the agent works is heard on its next turn. Any message ends a pause. */
function say(change: Change, text: string): void {
  const { chat, run } = partsOf(change);
  if (run.inbox.length >= limits.unreadMessages)
    throw new Refusal('limit_reached', `At most ${limits.unreadMessages} messages can wait for the agent.`);
  change.say('user', run.agent, 'input', text, about(run));
  Object.assign(chat, { title: chat.title || oneLine(text, 80), answer: null, failure: null });
  change.state.pause = null;
  run.setbacks = {};
  run.inbox.push(text);
  if (run.stage !== 'idle' || chat.errand) return;
  // A server may have come back, or have new tools.
  if (chat.agent.mcp.length > 0) change.state.mcpTools = null;
  rest(change);
}

/** Ends the work in hand, and begins on the messages that wait. */
function rest(change: Change): void {
  const { chat, run } = partsOf(change);
  chat.errand = null;
  run.stage = 'idle';
  if (run.inbox.length > 0) run.compaction = { ...run.compaction, request: run.historyLength };
  for (const text of run.inbox.splice(0)) wake(change, run, text);
}

export function answered(change: Change, answer: string): void {
  const { chat, run } = partsOf(change);
  change.say(run.agent, 'user', 'result', answer, about(run));
  if (run.inbox.length === 0) chat.answer = answer;
  rest(change);
}

/** What would fail a job costs a conversation only the answer to one message. */
export function leftUnanswered(change: Change, reason: Reason<FailureCode>): void {
  interrupt(change);
  partsOf(change).chat.failure = reason;
  change.announce('unanswered', `No answer (${reason.code}): ${reason.message}`, { reason });
}

/** The model is told, or it would take up the stopped request again with the next message. */
export function stopOnRequest(change: Change): void {
  const { chat, run } = partsOf(change);
  const wasAnswering = (run.stage !== 'idle' && !chat.errand) || run.inbox.length > 0;
  interrupt(change);
  const content = '(I stopped you here. Do not go on with that unless I ask again.)';
  if (wasAnswering) change.remember(run, { role: 'user', content });
}

/** Stops whatever is under way. Messages that were waiting stay in the history, unanswered. */
function interrupt(change: Change): void {
  const { state } = change;
  const { chat, run } = partsOf(change);
  stopRun(change, run, 'Stopped before its end. It may have done a part of its work.');
  for (const content of run.inbox.splice(0)) change.remember(run, { role: 'user', content });
  chat.errand = null;
  Object.assign(state, { inputs: [], decisions: {}, pause: null, mcpTools: state.mcpTools ?? [] });
  state.cancels++;
  // A step that is still in flight must not be taken for the next one of its kind.
  for (const lane of [CHAT_LANE, JOB_LANE]) state.epochs[lane] = (state.epochs[lane] ?? 0) + 1;
}

function alter(change: Change, { model, system, history }: ConversationChange): void {
  const { chat, run } = partsOf(change);
  const log = (event: string, content: string) => change.say('user', run.agent, 'status', content, { event });
  if (model !== undefined) {
    chat.agent.model = model;
    Object.assign(run, { windowTokens: null, setbacks: {} });
    if (change.state.pause?.code.startsWith('model_')) change.state.pause = null;
    log('model_changed', `Model changed to ${model}.`);
  }
  if (system !== undefined) {
    chat.agent.prompt = system;
    log('system_changed', `System prompt changed to:\n${system}`);
  }
  if (!history) return;
  if (run.stage !== 'idle' || chat.errand)
    throw new Refusal('conversation_busy', 'The agent is at work. Wait for its answer, or cancel it, first.');

  const end = run.historyLength;
  if (history === 'reset') {
    run.compaction = { request: end, maskedBefore: end, summary: { text: '', before: end } };
    log('history_reset', 'History reset.');
  } else if (end > (run.compaction.summary?.before ?? 0)) {
    chat.errand = 'compact';
    Object.assign(run, { stage: 'thinking', turns: 0, compaction: { ...run.compaction, request: end } });
    log('compaction_asked', 'Compact the history.');
  }
}

export function compactedOnRequest(change: Change): void {
  change.announce('history_compacted', 'History compacted to a summary.');
  rest(change);
}

function startUndo(change: Change): void {
  const { chat } = partsOf(change);
  if (chat.folder === null)
    throw new Refusal('nothing_to_undo', 'This conversation works in no folder, so it has nothing to undo.');
  if (chat.errand === 'undo') return;
  stopOnRequest(change);
  Object.assign(chat, { errand: 'undo', undo: null, failure: null });
  change.say('user', 'tool-executor', 'input', 'Undo the changes to the folder.', { event: 'undo_asked' });
}

export function undone(change: Change, summary: UndoSummary): void {
  const { chat, run } = partsOf(change);
  chat.undo = summary;
  const lines = [
    `Undo took back ${plural(summary.restored, 'change')}.`,
    ...summary.problems.map(({ what, why }) => `Not undone: ${what} (${why})`),
  ];
  change.say('tool-executor', 'user', 'result', lines.join('\n'), { event: 'undone', ...summary });
  if (summary.restored > 0) {
    const content = 'I have undone your changes to the folder. Look again before you rely on what you saw.';
    change.remember(run, { role: 'user', content });
  }
  rest(change);
}
