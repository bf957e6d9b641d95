import { clipOutput, clipText, picturesIn, withoutPictures, type HistoryEntry } from '@crewline/contracts';
import * as z from 'zod';

/**
 * Which parts of a history are shortened or left out. The stored history never changes, and these marks move
 * rarely, so that providers' prefix caches keep hitting. The marks sit at the start of a turn, so no call
 * is parted from its result.
 */
export const compactionSchema = z.object({
  /** Where a conversation's latest message is, which is sent whole. Null in a job, where the first entry is. */
  request: z.number().nullable(),
  maskedBefore: z.number(),
  /** The pictures that came with the request outlast the others. */
  pictures: z.object({ droppedBefore: z.number(), isRequestKept: z.boolean() }).optional(),
  /** With no text, what came before is simply forgotten. */
  summary: z.object({ text: z.string(), before: z.number() }).nullable(),
});
export type Compaction = z.infer<typeof compactionSchema>;

export const noCompaction: Compaction = Object.freeze({ request: null, maskedBefore: 0, summary: null });

export type Fit =
  | { kind: 'send'; history: HistoryEntry[] }
  | { kind: 'mask'; compaction: Compaction }
  | { kind: 'summarise'; transcript: string; before: number };

export const SUMMARY_PROMPT =
  "You condense the record of an agent's work so that it can go on with less context. " +
  'In at most 200 words, list: what the user said and wants, what is done, the files made or changed, ' +
  'what was tried and failed, and what is left. Keep names, numbers and error messages exact. ' +
  'Reply with the summary alone.';

const MASKED_CHARACTERS = 200;
const TRANSCRIBED_CHARACTERS = 4_000;
const KEPT_USER_CHARACTERS = 2_000;
/** Compacting aims well below the room, so that the next few turns need none. */
const TARGET_SHARE = 0.7;
/** Providers limit the pictures in one request, and its bytes. */
const MAX_PICTURES = 20;

/** Drops pictures first, then masks old tool output, and summarises last. `measure` counts a whole request's tokens. */
export function fitHistory(
  history: readonly HistoryEntry[],
  compaction: Compaction,
  roomTokens: number,
  measure: (history: HistoryEntry[]) => number,
): Fit {
  const current = viewOf(history, compaction);
  const tokens = measure(current);
  const pictures = current.flatMap(picturesIn).length;
  if (tokens <= roomTokens && pictures <= MAX_PICTURES) return { kind: 'send', history: current };

  const turnStarts = history.flatMap((entry, index) => (entry.role === 'assistant' ? [index] : []));
  const fewerPictures = [
    { droppedBefore: turnStarts.at(-1) ?? 0, isRequestKept: compaction.pictures?.isRequestKept ?? true },
    { droppedBefore: history.length, isRequestKept: compaction.pictures?.isRequestKept ?? true },
    { droppedBefore: history.length, isRequestKept: false },
  ]
    .map((mark) => ({ ...compaction, pictures: mark }))
    .find((fewer) => viewOf(history, fewer).flatMap(picturesIn).length < pictures);
  if (fewerPictures) return { kind: 'mask', compaction: fewerPictures };

  const marks = turnStarts.slice(1).slice(-3);
  for (const maskedBefore of marks.filter((mark) => mark > compaction.maskedBefore)) {
    const masked = { ...compaction, maskedBefore };
    const size = measure(viewOf(history, masked));
    const isEnough = maskedBefore === marks.at(-1) ? size < tokens : size <= roomTokens * TARGET_SHARE;
    if (isEnough) return { kind: 'mask', compaction: masked };
  }

  const before = marks.at(-1) ?? 0;
  if (before > (compaction.summary?.before ?? 0)) {
    const saved = tokens - measure(viewOf(history, { ...compaction, summary: { text: '', before } }));
    if (saved > roomTokens / 5) return summariseBefore(before, history, compaction, roomTokens);
  }
  return { kind: 'send', history: clipToFit(current, history[compaction.request ?? 0], roomTokens, measure) };
}

export function summariseBefore(
  before: number,
  history: readonly HistoryEntry[],
  compaction: Compaction,
  roomTokens: number,
): Fit {
  // A job's first entry stays in every request, so the summary need not hold it.
  const older = viewOf(history.slice(0, before), compaction).slice(compaction.request === null ? 1 : 0);
  const transcript = older.map((entry) => transcribe(shorten(entry, TRANSCRIBED_CHARACTERS))).join('\n');
  return { kind: 'summarise', before, transcript: clipText(transcript, roomTokens * 2) };
}

function viewOf(stored: readonly HistoryEntry[], compaction: Compaction) {
  const { maskedBefore, summary, pictures } = compaction;
  const request = compaction.request ?? 0;
  const history = stored.map((entry, index) =>
    pictures && index < pictures.droppedBefore && !(index === request && pictures.isRequestKept)
      ? withoutPictures(entry, 'it was dropped to make room')
      : entry,
  );
  const { text = '', before = 0 } = summary ?? {};
  const kept = history
    .slice(request, before)
    .filter((entry, index) => index === 0 || isShortUserEntry(entry));
  const told: HistoryEntry[] = text
    ? [{ role: 'user', content: `A summary of your work so far:\n${text}` }]
    : [];
  const isMasked = (index: number) => index < maskedBefore && index !== request;
  const later = history
    .slice(before)
    .map((entry, index) => (isMasked(before + index) ? shorten(entry, MASKED_CHARACTERS) : entry));
  return [...kept, ...told, ...later];
}

/** Steering and feedback outlive every summary. */
function isShortUserEntry(entry: HistoryEntry): boolean {
  return entry.role === 'user' && entry.content.length <= KEPT_USER_CHARACTERS;
}

/** The last resort, for a latest turn that is too large by itself. */
function clipToFit(
  view: HistoryEntry[],
  whole: HistoryEntry | undefined,
  roomTokens: number,
  measure: (history: HistoryEntry[]) => number,
) {
  let clipped = view;
  for (let size = 16_000; size >= MASKED_CHARACTERS && measure(clipped) > roomTokens; size /= 2) {
    clipped = view.map((entry) => (entry === whole ? entry : shorten(entry, size)));
  }
  return clipped;
}

function shorten(entry: HistoryEntry, characters: number): HistoryEntry {
  if (entry.role === 'user') {
    return { ...entry, content: clipText(entry.content, Math.max(characters, KEPT_USER_CHARACTERS)) };
  }
  if (entry.role === 'tool') return { ...entry, content: clipOutput(entry.content, characters) };
  const content = clipText(entry.content, characters);
  const clipValue = (value: unknown) => (typeof value === 'string' ? clipText(value, characters) : value);
  const calls = entry.calls.map((call) => ({
    ...call,
    arguments: Object.fromEntries(
      Object.entries(call.arguments).map(([key, value]) => [key, clipValue(value)]),
    ),
  }));
  return { ...entry, content, calls };
}

function transcribe(entry: HistoryEntry): string {
  if (entry.role === 'user') return `User: ${entry.content}`;
  if (entry.role === 'tool') return `Result: ${entry.content}`;
  const calls = entry.calls.map((call) => `${call.name}(${JSON.stringify(call.arguments)})`);
  return `Agent: ${[entry.content, ...calls].filter(Boolean).join('\n')}`;
}
