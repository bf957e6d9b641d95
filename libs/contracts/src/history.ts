import type { Picture } from './picture.ts';

/** A run's history as it is stored. Each wire format is derived from it. */
export type HistoryEntry = UserEntry | AssistantEntry | ToolEntry;

export interface UserEntry {
  role: 'user';
  content: string;
  pictures?: Picture[];
}

export interface AssistantEntry {
  role: 'assistant';
  content: string;
  calls: ToolCall[];
  /** Reasoning, signatures and the like. Only the model client reads it. */
  provider?: unknown;
}

/** Results are stored as they arrive, which need not be the order of the calls. */
export interface ToolEntry {
  role: 'tool';
  callId: string;
  ok: boolean;
  content: string;
  pictures?: Picture[];
}

export interface ToolCall {
  /** Ours, and unique; the provider's own id is kept in `provider`. */
  id: string;
  name: string;
  arguments: Record<string, unknown>;
  /** Why the call must not run, in words for the model: its arguments were cut off or were not JSON. */
  problem?: string;
  provider?: unknown;
}

export const picturesIn = (entry: HistoryEntry) => (entry.role === 'assistant' ? [] : (entry.pictures ?? []));

/** The same entry, with a line in the place of each picture. */
export function withoutPictures(entry: HistoryEntry, why: string): HistoryEntry {
  if (entry.role === 'assistant' || !entry.pictures) return entry;
  const { pictures, ...rest } = entry;
  const notes = pictures.map(({ name }) => `[The picture ${name} is not shown: ${why}.]`);
  return { ...rest, content: [entry.content, ...notes].join('\n') };
}

export const said = (content: string): UserEntry => ({ role: 'user', content });
export const answered = (content: string): AssistantEntry => ({ role: 'assistant', content, calls: [] });
