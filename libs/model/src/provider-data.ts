import { createHash } from 'node:crypto';
import type { AssistantEntry, ModelEndpoint, ToolCall } from '@crewline/contracts';
import * as z from 'zod';
import { memoize } from './memoize.ts';

const record = z.record(z.string(), z.unknown());

/** What is stored in an assistant entry's `provider`. It goes back only to its origin. */
const entryDataSchema = z.object({
  origin: z.string(),
  /** Fields of a chat message, under the names that they came with. */
  reasoningFields: record.optional(),
  extraContent: z.unknown().optional(),
  /** The Responses API's encrypted reasoning, and the identity of the message that followed it. */
  reasoningItems: z.array(record).optional(),
  messageId: z.string().optional(),
  phase: z.string().optional(),
  /** Claude's thinking, each block with the number of text and call blocks that came before it. */
  thinking: z.array(z.object({ after: z.number(), block: record })).optional(),
  /** A digest of the request that this thinking answered. */
  prefix: z.string().optional(),
});
export type EntryData = z.infer<typeof entryDataSchema>;
export const entryDataOf = memoize(
  ({ provider }: AssistantEntry) => entryDataSchema.safeParse(provider).data,
);

/** What is stored in a call's `provider`. */
const callDataSchema = z.object({
  id: z.string().optional(),
  itemId: z.string().optional(),
  extraContent: z.unknown().optional(),
});
export type CallData = z.infer<typeof callDataSchema>;
export const callDataOf = memoize(({ provider }: ToolCall) => callDataSchema.safeParse(provider).data);

/** A digest, since a URL may hold a secret. */
export const originOf = memoize(({ baseUrl, model }: ModelEndpoint) => shortId(`${baseUrl} ${model}`));

const ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';

/** Nine letters or digits, the one form of call id that every provider accepts. */
export function shortId(seed: string): string {
  const bytes = createHash('sha256').update(seed).digest().subarray(0, 9);
  return Array.from(bytes, (byte) => ALPHABET.charAt(byte % ALPHABET.length)).join('');
}
