import { limits, plural, type BudgetRequest, type Reply } from '@crewline/contracts';
import { applyConversationCommand, stopOnRequest } from '../conversation/conversation.ts';
import { steeringNote } from '../phases/briefings.ts';
import { leavePhase, revisePhase, takeEditedDocument } from '../phases/phases.ts';
import { about, asBuild, Change, type BuildChange } from './change.ts';
import { endJob } from './ending.ts';
import { Refusal, type UserCommand } from './events.ts';
import { answerQuestions } from './inputs.ts';
import { buildOf, isDeleted, isEnded, runOf, SETUP_LANE, taskOf } from './lookups.ts';
import { settle } from './settle.ts';
import type { JobState } from './state.ts';

/** Null means that the job is already as the command would leave it. Throws a Refusal if it cannot be. */
export function applyCommand(state: JobState, command: UserCommand, now: number): Change | null {
  if (command.type === 'delete') return deleteJob(state, now);
  if (state.ending) {
    if (command.type === 'cancel' && state.ending.status === 'cancelled') return null;
    throw new Refusal('job_finished', `The job has already ended, with the status ${state.ending.status}.`);
  }
  const change = new Change(state, now);
  switch (command.type) {
    case 'reply':
      applyReply(change, command.reply);
      break;
    case 'steer':
      if (command.isOnce && buildOf(state).steering.includes(command.text)) return null;
      steer(asBuild(change), command.text);
      break;
    case 'say':
    case 'change':
    case 'undo':
      if (change.isConversation()) applyConversationCommand(change, command);
      break;
    case 'pause':
      if (state.pause) return null;
      change.state.pause = { code: 'interrupted', message: 'The user paused the job. Resume it to go on.' };
      change.say('user', 'pipeline', 'status', 'Paused.', { event: 'paused', reason: change.state.pause });
      break;
    case 'resume':
      if (!state.pause && !command.budget) return null;
      resume(change, command.budget);
      break;
    case 'cancel':
      change.say('user', 'pipeline', 'input', change.isConversation() ? 'Stop.' : 'Cancel the job.');
      cancel(change);
      break;
  }
  return settle(change, state);
}

const REMEMBERED_REQUESTS = 20;

/** A command whose digest the state holds has been carried out, and only its answer was lost. */
export function applyOnce(
  state: JobState,
  command: UserCommand,
  digest: string | null,
  now: number,
): Change | null {
  if (digest && state.requests?.includes(digest)) return null;
  const change = applyCommand(state, command, now);
  if (change && digest)
    change.state.requests = [...(state.requests ?? []), digest].slice(-REMEMBERED_REQUESTS);
  return change;
}

function cancel(change: Change): void {
  if (change.isConversation()) stopOnRequest(change);
  else endJob(change, 'cancelled');
}

function deleteJob(state: JobState, now: number): Change | null {
  if (!state.ending && state.kind === 'build')
    throw new Refusal('job_not_finished', 'Only a finished job can be deleted. Cancel it first.');
  if (isDeleted(state)) return null;
  const change = new Change(state, now);
  if (!state.ending) endJob(change, 'cancelled');
  change.state.archive = 'deleting';
  if (change.isBuild()) change.state.webhooks = [];
  return change;
}

function resume(change: Change, budget: BudgetRequest = {}): void {
  const { state } = change;
  state.pause = null;
  state.budget = { tokens: budget.tokens ?? state.budget.tokens, usd: budget.usd ?? state.budget.usd };
  for (const run of Object.values(state.runs)) run.setbacks = {};
  change.say('user', 'pipeline', 'status', 'Resumed.', { event: 'resumed', budget: state.budget });
}

/** Live runs hear it on their next turn; later ones get it in their first message. */
function steer(change: BuildChange, text: string): void {
  const { state } = change;
  if (state.steering.length >= limits.steersPerJob) {
    throw new Refusal('limit_reached', `A job takes at most ${limits.steersPerJob} steering notes.`);
  }
  const hasNoBuilder = state.stage.kind === 'verifying' && state.tasks.length === 0 && !state.retry;
  if (hasNoBuilder || state.stage.kind === 'delivering')
    throw new Refusal(
      'nobody_listening',
      'No agent is left to act on this note. Post a follow-up once the job has ended.',
    );
  state.steering.push(text);
  const listeners = Object.values(state.runs).filter((run) =>
    run.task === null ? run.id !== SETUP_LANE : !isEnded(taskOf(state, run.task).stage),
  );
  for (const run of listeners) run.inbox.push(steeringNote(text));
  const live = listeners.filter(({ stage }) => stage !== 'idle');
  const receiver = live.at(-1)?.agent ?? 'pipeline';
  change.say('user', receiver, 'feedback', text, { event: 'steered', runs: live.map(({ id }) => id) });
}

function applyReply(change: Change, reply: Reply): void {
  const { state } = change;
  const input = inputFor(state, reply);
  const { request, lane, callId } = input;
  state.inputs = state.inputs.filter((other) => other !== input);
  const metadata = { inputId: request.id };
  if (reply.type === 'approve' && reply.document && request.type !== 'approval')
    throw new Refusal('wrong_reply', 'No document waits for approval.');
  if (reply.type === 'approve' && reply.only && request.type !== 'confirmation')
    throw new Refusal('wrong_reply', 'No calls wait to be allowed.');

  if (request.type === 'questions' && callId && (reply.type === 'answer' || reply.type === 'approve')) {
    const answers = reply.type === 'answer' ? reply.answers : [];
    if (answers.length > request.questions.length) {
      throw new Refusal('wrong_reply', `The job asked only ${plural(request.questions.length, 'question')}.`);
    }
    answerQuestions(change, runOf(state, lane), callId, request.questions, answers, 'user');
  } else if (request.type === 'confirmation' && (reply.type === 'approve' || reply.type === 'deny')) {
    const { calls } = request;
    const only = reply.type === 'approve' ? reply.only : [];
    if (only?.some((number) => number > calls.length))
      throw new Refusal('wrong_reply', `Only ${plural(calls.length, 'call')} can be allowed.`);
    const refused = calls.filter((_, index) => only && !only.includes(index + 1));
    const approved = refused.length < calls.length;
    state.decisions[lane] = { approved, calls, refused };
    const some = `Allowed ${calls.length - refused.length} of ${plural(calls.length, 'call')}.`;
    change.say(
      'user',
      'tool-executor',
      'feedback',
      !approved ? 'Denied.' : refused.length > 0 ? some : 'Allowed.',
      metadata,
    );
  } else if (request.type === 'approval' && reply.type === 'approve') {
    if (reply.document) takeEditedDocument(asBuild(change), reply.document);
    change.say('user', runOf(state, lane).agent, 'feedback', 'Approved.', metadata);
    leavePhase(asBuild(change));
  } else if (request.type === 'approval' && reply.type === 'revise') {
    const run = runOf(state, lane);
    change.say('user', run.agent, 'feedback', reply.feedback, { ...metadata, ...about(run) });
    revisePhase(asBuild(change), run, reply.feedback);
  } else if (reply.type === 'deny') {
    change.say('user', runOf(state, lane).agent, 'feedback', 'Denied.', metadata);
    cancel(change);
  } else {
    const fitting = {
      approval: 'approve, revise or deny',
      questions: 'answer',
      confirmation: 'approve or deny',
    };
    const message = `The job waits for ${request.type}; reply with ${fitting[request.type]}, not ${reply.type}.`;
    throw new Refusal('wrong_reply', message);
  }
}

function inputFor({ inputs }: JobState, { inputId }: Reply): JobState['inputs'][number] {
  const [oldest] = inputs;
  if (!oldest) throw new Refusal('nothing_waiting', 'The job is not waiting for a reply.');
  const input = inputId === undefined ? oldest : inputs.find(({ request }) => request.id === inputId);
  if (!input)
    throw new Refusal('stale_input', `That input is closed; the job waits for ${oldest.request.id}.`);
  return input;
}
