// What Claude needs in any wire format: cache breakpoints, and only the thinking that still fits its history.
import { createHash } from 'node:crypto';
import type { Prompt } from './prompt.ts';
import type { Turn } from './turns.ts';

export const CACHE_MARK = { cache_control: { type: 'ephemeral' } } as const;

/**
 * The messages that end with a cache breakpoint: the last, and the last of the request before. Claude looks
 * only 20 blocks back from a breakpoint, and one turn of many calls is longer than that.
 */
export function cacheBreakpoints<Message extends { role: string }>(messages: Message[]): Message[] {
  const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
  return [messages[lastReply - 1], messages.at(-1)].filter((message) => message !== undefined);
}

/** A digest of all that comes before each turn, and last one of the whole prompt. */
export function prefixDigests({
  system,
  tools,
  turns,
}: Pick<Prompt, 'system' | 'tools' | 'turns'>): string[] {
  const hash = createHash('sha256').update(JSON.stringify([system, tools]));
  const digest = () => hash.copy().digest('base64url');
  const before = turns.map((turn) => {
    const value = digest();
    hash.update(JSON.stringify(withoutThinkingBlocks(turn)));
    return value;
  });
  return [...before, digest()];
}

/** Claude refuses a thinking block once anything before it has changed, as it does in a compaction. */
export function withoutStaleThinking(prompt: Prompt): Turn[] {
  if (!prompt.turns.some((turn) => turn.role === 'assistant' && turn.data?.thinking)) return prompt.turns;
  const digests = prefixDigests(prompt);
  return prompt.turns.map((turn, index) =>
    turn.role === 'assistant' && turn.data?.prefix !== digests[index] ? withoutThinkingBlocks(turn) : turn,
  );
}

function withoutThinkingBlocks(turn: Turn): Turn {
  return turn.role === 'user' || !turn.data ? turn : { ...turn, data: { ...turn.data, thinking: undefined } };
}
