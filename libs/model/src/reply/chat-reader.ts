import * as z from 'zod';
import { isRecord, lenient } from '../json.ts';
import { CallAssembler, type CallFragment } from './call-assembler.ts';
import { argumentsText, emptyDraft, reportedUsageSchema, type ReplyReader } from './draft.ts';

const text = lenient(z.string());
const anything = z.unknown().optional();
const functionSchema = lenient(z.object({ name: text, arguments: anything }));

const messageSchema = z.object({
  content: anything,
  reasoning: text,
  reasoning_content: text,
  reasoning_text: text,
  reasoning_details: lenient(z.array(z.record(z.string(), z.unknown()))),
  thinking_blocks: lenient(z.array(z.object({ type: text, thinking: text, signature: text, data: text }))),
  refusal: text,
  extra_content: anything,
  function_call: functionSchema,
  tool_calls: lenient(
    z.array(
      lenient(
        z.object({ index: lenient(z.number()), id: text, function: functionSchema, extra_content: anything }),
      ),
    ),
  ),
});
type Message = z.infer<typeof messageSchema>;

const choiceSchema = z.object({
  delta: lenient(messageSchema),
  message: lenient(messageSchema),
  finish_reason: text,
  native_finish_reason: text,
  usage: reportedUsageSchema,
  error: anything,
});

const chunkSchema = z.object({
  choices: lenient(z.array(lenient(choiceSchema))),
  usage: reportedUsageSchema,
  x_groq: lenient(z.object({ usage: reportedUsageSchema, error: anything })),
  error: anything,
  object: text,
  model: text,
});

/** Reads chat completions, streamed or whole. Every level of a chunk is optional. */
export class ChatReader implements ReplyReader {
  readonly draft = emptyDraft();
  readonly #assembler = new CallAssembler(this.draft.calls);
  readonly #details: Record<string, unknown>[] = [];
  readonly #onText: ((delta: string) => void) | undefined;
  #thought = '';

  constructor(onText?: (delta: string) => void) {
    this.#onText = onText;
  }

  whole(value: unknown): boolean {
    this.event(value);
    this.draft.done = isRecord(value) && Array.isArray(value.choices);
    return this.draft.done;
  }

  event(value: unknown): void {
    if (Array.isArray(value)) return value.forEach((item) => isRecord(item) && this.event(item));
    const chunk = chunkSchema.safeParse(value).data;
    if (!chunk) return;
    const { draft } = this;
    const choice = chunk.choices?.[0];
    const error = chunk.error || choice?.error || chunk.x_groq?.error;
    if (error) draft.error ??= error;
    else if (chunk.object === 'error') draft.error ??= value;
    draft.usage = chunk.usage ?? chunk.x_groq?.usage ?? choice?.usage ?? draft.usage;
    draft.model ??= chunk.model;
    if (!choice) return;

    const sizeBefore = draft.size;
    if (choice.delta) this.#add(choice.delta, (call) => this.#assembler.add(call));
    // Beside deltas, a `message` only repeats them.
    else if (choice.message && sizeBefore === 0) this.#add(choice.message, (call) => draft.calls.push(call));

    if (draft.size > sizeBefore) draft.closed = false;
    else if (choice.finish_reason && draft.size > 0) draft.closed = true;
    const reason = choice.finish_reason?.toLowerCase();
    // A closing chunk that says `stop` does not undo an earlier, more telling reason.
    if (reason && (reason !== 'stop' || !draft.finishReason)) draft.finishReason = reason;
    if (reason === 'error' && choice.native_finish_reason) {
      draft.finishReason = `error: ${choice.native_finish_reason.toLowerCase()}`;
    }
  }

  #add(message: Message, addCall: (call: CallFragment) => void): void {
    const { draft } = this;
    this.#addContent(message.content, 'text');
    this.#append('refusal', message.refusal);
    this.#append('reasoning', message.reasoning_content || message.reasoning || message.reasoning_text);
    this.#keepReasoning(message);
    if (message.extra_content) draft.replay.extraContent = message.extra_content;

    const legacy: Message['tool_calls'] = message.function_call ? [{ function: message.function_call }] : [];
    for (const call of message.tool_calls?.length ? message.tool_calls : legacy) {
      if (!call) continue;
      const name = call.function?.name ?? '';
      const written = argumentsText(call.function?.arguments);
      draft.size += name.length + written.length;
      addCall({
        index: call.index,
        id: call.id,
        name,
        arguments: written,
        extraContent: call.extra_content ?? undefined,
      });
    }
  }

  #append(part: 'text' | 'reasoning' | 'refusal', delta = ''): void {
    this.draft[part] += delta;
    this.draft.size += delta.length;
    if (part === 'text' && delta) this.#onText?.(delta);
  }

  #addContent(content: unknown, part: 'text' | 'reasoning'): void {
    if (typeof content === 'string') return this.#append(part, content);
    for (const item of Array.isArray(content) ? content : [content]) {
      if (typeof item === 'string') this.#append(part, item);
      else if (!isRecord(item)) continue;
      else if (item.type === 'thinking') this.#addContent(item.thinking, 'reasoning');
      else if (item.type === 'text' || item.type === 'output_text') this.#addContent(item.text, part);
    }
  }

  #keepReasoning(message: Message): void {
    const { replay } = this.draft;
    for (const block of message.thinking_blocks ?? []) this.#addThinking(block);
    if (replay.thinking) {
      replay.reasoningFields = undefined;
      return;
    }
    for (const detail of message.reasoning_details ?? []) this.#addDetail(detail);
    if (this.#details.length > 0) {
      // The details hold the same text, with its signatures.
      replay.reasoningFields = { reasoning_details: this.#details };
      return;
    }
    const field = (['reasoning_content', 'reasoning', 'reasoning_text'] as const).find(
      (name) => message[name],
    );
    if (field) replay.reasoningFields = { [field]: this.draft.reasoning };
  }

  /** LiteLLM streams Claude's thinking in pieces. The signature comes last, alone or with the whole text again. */
  #addThinking({
    type,
    thinking = '',
    signature = '',
    data,
  }: NonNullable<Message['thinking_blocks']>[number]) {
    if (type !== 'redacted_thinking') {
      const isWhole = signature !== '' && thinking.startsWith(this.#thought);
      this.#thought = isWhole ? thinking : this.#thought + thinking;
      if (!signature) return;
    }
    const block = data ? { type, data } : { type: 'thinking', thinking: this.#thought, signature };
    (this.draft.replay.thinking ??= []).push({ after: 0, block });
    this.#thought = '';
  }

  /** Fragments of one block are joined, since its signature covers the whole text. */
  #addDetail(detail: Record<string, unknown>): void {
    const isFragment = detail.type === 'reasoning.text' || detail.type === 'reasoning.summary';
    const block = this.#details.findLast(({ type, index }) => type === detail.type && index === detail.index);
    if (!isFragment || !block) {
      this.#details.push({ ...detail });
      return;
    }
    for (const [key, value] of Object.entries(detail)) {
      const before = block[key];
      const isText = (key === 'text' || key === 'summary') && typeof before === 'string';
      if (isText && typeof value === 'string') block[key] = before + value;
      else if (value) block[key] = value;
    }
  }
}
