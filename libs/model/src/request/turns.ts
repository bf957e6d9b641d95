import {
  picturesIn,
  type AssistantEntry,
  type HistoryEntry,
  type Picture,
  type ToolCall,
} from '@crewline/contracts';
import { callDataOf, entryDataOf, shortId, type CallData, type EntryData } from '../provider-data.ts';

/** Stands for the name of a call that had none. */
export const UNNAMED = 'unnamed';

export interface AnsweredCall {
  wireId: string;
  name: string;
  arguments: Record<string, unknown>;
  result: string;
  data?: CallData;
}

export interface AssistantTurn {
  role: 'assistant';
  text: string;
  calls: AnsweredCall[];
  /** Present only when this endpoint and model produced the turn. */
  data?: EntryData;
}

export interface UserTurn {
  role: 'user';
  text: string;
  pictures?: (Picture & { base64: string })[];
}

export type Turn = UserTurn | AssistantTurn;

export const dataUrl = ({ mediaType, base64 }: Picture & { base64: string }) =>
  `data:${mediaType};base64,${base64}`;

/**
 * Pairs every call with exactly one result, in the order of the calls. A turn depends only on what
 * came before it, so a longer history starts with the same bytes and prefix caches hit.
 */
export function turnsOf(
  history: HistoryEntry[],
  origin: string,
  shortIds: boolean,
  bytes?: ReadonlyMap<string, string>,
): Turn[] {
  const turns: Turn[] = [];
  const unanswered = new Map<string, AnsweredCall>();
  const usedIds = new Set<string>();

  function answeredCall(call: ToolCall, isOwn: boolean): AnsweredCall {
    const data = isOwn ? callDataOf(call) : undefined;
    const ours = /^[A-Za-z0-9]{9}$/.test(call.id) ? call.id : shortId(call.id);
    let wireId = data?.id && !shortIds && !usedIds.has(data.id) ? data.id : ours;
    while (usedIds.has(wireId)) wireId = shortId(wireId);
    usedIds.add(wireId);
    // A name that the model made up may hold characters that its own provider refuses.
    const name = call.name.replace(/[^\w-]/g, '_').slice(0, 64) || UNNAMED;
    const answered = { wireId, name, arguments: call.arguments, result: '(no result)', data };
    unanswered.set(call.id, answered);
    return answered;
  }

  function assistantTurn(entry: AssistantEntry): AssistantTurn {
    const stored = entryDataOf(entry);
    const data = stored?.origin === origin ? stored : undefined;
    const calls = entry.calls.map((call) => answeredCall(call, data !== undefined));
    return { role: 'assistant', text: entry.content.trim(), calls, data };
  }

  for (const entry of history) {
    const pictures = picturesIn(entry).map((picture) => ({
      ...picture,
      base64: bytes?.get(picture.id) ?? '',
    }));
    if (entry.role === 'user') turns.push({ role: 'user', text: entry.content, pictures });
    else if (entry.role === 'assistant') turns.push(assistantTurn(entry));
    else {
      const call = unanswered.get(entry.callId);
      if (call) call.result = entry.content.trim() ? entry.content : '(no output)';
      unanswered.delete(entry.callId);
      // Few formats allow a picture in a result, so it follows the results.
      for (const picture of pictures)
        turns.push({ role: 'user', text: `${picture.name}:`, pictures: [picture] });
    }
  }
  return turns;
}

export function hasCalls(turn: Turn | undefined): boolean {
  return turn?.role === 'assistant' && turn.calls.length > 0;
}

/** The order that strict templates demand: the user first, no empty turn, no side twice, and a cue to answer. */
export function alternate(turns: Turn[]): Turn[] {
  const merged: Turn[] = [];
  for (const turn of turns) {
    if (!turn.text.trim() && !hasCalls(turn)) continue;
    const last = merged.at(-1);
    if (last?.role !== turn.role || hasCalls(last)) merged.push(turn);
    else merged[merged.length - 1] = joined(last, turn);
  }
  if (merged[0]?.role !== 'user') merged.unshift({ role: 'user', text: 'Begin.' });
  const last = merged.at(-1);
  if (last?.role === 'assistant' && !hasCalls(last)) merged.push({ role: 'user', text: 'Continue.' });
  return merged;
}

function joined(first: Turn, second: Turn): Turn {
  const text = [first.text, second.text].filter(Boolean).join('\n\n');
  if (first.role !== 'user' || second.role !== 'user') return { ...second, text };
  return { role: 'user', text, pictures: [...(first.pictures ?? []), ...(second.pictures ?? [])] };
}
