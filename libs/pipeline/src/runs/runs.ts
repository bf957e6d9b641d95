// The life of a run: it is given work, its calls get their results, and it becomes idle.
import { noCompaction } from '@crewline/agent';
import type { Message, Picture, ToolResult } from '@crewline/contracts';
import { withAttachments } from '../job/attachments.ts';
import { about, type Change } from '../job/change.ts';
import type { OpenCall, Run } from './run-state.ts';

export function addRun(change: Change, id: string, agent: string, task: number | null): Run {
  const run: Run = {
    id,
    agent,
    task,
    stage: 'idle',
    turns: 0,
    historyLength: 0,
    replyIndex: 0,
    calls: [],
    offeredResult: null,
    inbox: [],
    compaction: noCompaction,
    windowTokens: null,
    setbacks: {},
    wait: null,
  };
  change.state.runs[id] = run;
  return run;
}

/** The pipeline speaks to a run, in the log too. */
export function instruct(change: Change, run: Run, type: Message['type'], text: string): void {
  const isBriefing = change.isBuild() && run.historyLength === 0;
  const { content, pictures } = isBriefing ? withAttachments(change.state, run, text) : { content: text };
  change.say('pipeline', run.agent, type, content, about(run));
  wake(change, run, content, pictures);
}

/** Gives a run more work, with a fresh allowance of turns. */
export function wake(change: Change, run: Run, content: string, pictures?: Picture[]): void {
  change.remember(run, { role: 'user', content, ...(pictures && { pictures }) });
  run.stage = 'thinking';
  run.turns = 0;
}

export function isOpen({ status }: OpenCall): boolean {
  return status !== 'succeeded' && status !== 'failed';
}

/**
 * Gives a call its one result; a second is ignored. With a `sender` it is logged as a tool result; without,
 * the caller logs it in its own form.
 */
export function giveResult(change: Change, run: Run, callId: string, result: ToolResult, sender?: string) {
  const call = run.calls.find(({ id }) => id === callId);
  if (!call || !isOpen(call)) return;
  const { ok, content, picture: file } = result;
  call.status = ok ? 'succeeded' : 'failed';
  change.remember(run, { role: 'tool', callId, ok, content, ...(file && { pictures: [file.picture] }) });
  if (file) change.pictures.set(file.picture.id, file.base64);
  if (sender)
    change.say(sender, run.agent, 'tool_result', content, { ...about(run), tool: call.name, callId, ok });
}

/** Ends a run's work midway. Every open call still gets its result. */
export function stopRun(change: Change, run: Run, why: string): void {
  for (const call of run.calls) giveResult(change, run, call.id, { ok: false, content: why }, 'pipeline');
  Object.assign(run, { stage: 'idle', wait: null, calls: [], offeredResult: null });
}
