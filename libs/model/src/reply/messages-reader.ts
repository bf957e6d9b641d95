import * as z from 'zod';
import { lenient } from '../json.ts';
import { argumentsText, emptyDraft, type DraftCall, type ReplyReader } from './draft.ts';

const text = lenient(z.string());
const count = lenient(z.number().nonnegative());

const usageSchema = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  cost: count,
});
type Counts = z.infer<typeof usageSchema>;

const blockSchema = z.object({
  type: text,
  text,
  thinking: text,
  signature: text,
  data: text,
  id: text,
  name: text,
  input: z.unknown().optional(),
});
type Block = z.infer<typeof blockSchema>;

const messageSchema = z.object({
  content: lenient(z.array(blockSchema)),
  stop_reason: text,
  usage: lenient(usageSchema),
});

const eventSchema = z.object({
  type: text,
  index: lenient(z.number()),
  message: lenient(messageSchema),
  content_block: lenient(blockSchema),
  delta: lenient(z.object({ text, thinking: text, signature: text, partial_json: text, stop_reason: text })),
  usage: lenient(usageSchema),
});
type Delta = NonNullable<z.infer<typeof eventSchema>['delta']>;

/** Reads Anthropic's Messages API, streamed or whole. */
export class MessagesReader implements ReplyReader {
  readonly draft = emptyDraft();
  readonly #counts: Counts = {};
  readonly #calls = new Map<number, DraftCall>();
  readonly #thoughts = new Map<number, { type: 'thinking'; thinking: string; signature: string }>();
  readonly #onText: ((delta: string) => void) | undefined;

  constructor(onText?: (delta: string) => void) {
    this.#onText = onText;
  }

  whole(value: unknown): boolean {
    const message = messageSchema.safeParse(value).data;
    if (!message?.content) return false;
    message.content.forEach((block, index) => this.#open(index, block));
    this.#count(message.usage);
    Object.assign(this.draft, { finishReason: message.stop_reason, done: true });
    return true;
  }

  event(value: unknown): void {
    const {
      type,
      index = 0,
      message,
      content_block: block,
      delta,
      usage,
    } = eventSchema.safeParse(value).data ?? {};
    const { draft } = this;
    this.#count(message?.usage ?? usage);
    if (type === 'error') draft.error ??= value;
    else if (type === 'content_block_start' && block) this.#open(index, block);
    else if (type === 'content_block_delta' && delta) this.#add(index, delta);
    else if (type === 'message_delta' && delta?.stop_reason)
      Object.assign(draft, { finishReason: delta.stop_reason, closed: true });
    else if (type === 'message_stop') draft.done = true;
  }

  #open(index: number, block: Block): void {
    const { draft } = this;
    const keep = (kept: Record<string, unknown>) =>
      (draft.replay.thinking ??= []).push({
        after: draft.calls.length + (draft.text.trim() ? 1 : 0),
        block: kept,
      });
    if (block.type === 'redacted_thinking') keep({ type: block.type, data: block.data });
    if (block.type === 'thinking') {
      const thought = { type: 'thinking' as const, thinking: '', signature: '' };
      this.#thoughts.set(index, thought);
      keep(thought);
    }
    if (block.type === 'tool_use') {
      const call = { id: block.id, name: block.name ?? '', arguments: '' };
      this.#calls.set(index, call);
      draft.calls.push(call);
      draft.size += call.name.length;
    }
    // A streamed call opens with empty input.
    this.#add(index, { ...block, partial_json: argumentsText(block.input).replace(/^\{\}$/, '') });
  }

  #add(
    index: number,
    { text: said = '', thinking = '', signature = '', partial_json: json = '' }: Delta,
  ): void {
    const { draft } = this;
    const [call, thought] = [this.#calls.get(index), this.#thoughts.get(index)];
    if (call) call.arguments += json;
    if (thought)
      Object.assign(thought, {
        thinking: thought.thinking + thinking,
        signature: thought.signature + signature,
      });
    draft.text += said;
    draft.reasoning += thinking;
    draft.size += said.length + thinking.length + json.length;
    if (said) this.#onText?.(said);
  }

  /** Counts are totals so far. `input_tokens` leaves out what was read from the cache or written to it. */
  #count(reported: Counts | undefined): void {
    if (!reported) return;
    const counts = this.#counts;
    for (const name of usageSchema.keyof().options) counts[name] = reported[name] || counts[name];
    const { cache_read_input_tokens: cached = 0, cache_creation_input_tokens: cacheWrite = 0 } = counts;
    const input = (counts.input_tokens ?? 0) + cached + cacheWrite;
    // The first event counts one token of output, which says nothing of a reply that then breaks off.
    const output = counts.output_tokens === 1 && this.draft.size === 0 ? undefined : counts.output_tokens;
    this.draft.usage = { input, output, cached, cacheWrite, usd: counts.cost };
  }
}
