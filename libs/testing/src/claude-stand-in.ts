// Anthropic's Messages API on loopback. It refuses what the API is documented to refuse, and caches by its rules.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { ScriptedCall } from './scripted-model.ts';

type Block = { type?: string; cache_control?: object } & Record<string, unknown>;

interface Body {
  model: string;
  max_tokens?: number;
  stream?: boolean;
  tools?: Block[];
  system?: string | Block[];
  messages: { role: string; content: string | Block[] }[];
}

interface ClaudeReply {
  thinking?: string;
  text?: string;
  calls?: ScriptedCall[];
}

const MAX_BREAKPOINTS = 4;
const LOOKBACK_BLOCKS = 20;
const SHORTEST_CACHED_TOKENS = 1_024;

const digest = (text: string) => createHash('sha256').update(text).digest('hex');
const blocksOf = (content: string | Block[] = []): Block[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;

/** A string is short for one block of text, and a breakpoint is no part of the content. */
const canonical = (block: Block) =>
  JSON.stringify(block, (key, value: unknown) => {
    if (key === 'cache_control') return undefined;
    if (key === 'content' && typeof value === 'string') return blocksOf(value);
    const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
    return isObject ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  });

/** Each block in the order of the cache, with the digest and the tokens of the prompt up to its end. */
function prefixesOf({ model, tools = [], system, messages }: Body) {
  let [hash, tokens] = [digest(model), 0];
  return [...tools, ...blocksOf(system), ...messages.flatMap(({ content }) => blocksOf(content))].map(
    (block) => {
      const [before, text] = [hash, canonical(block)];
      [hash, tokens] = [digest(hash + text), tokens + Math.ceil(text.length / 4)];
      return { block, before, hash, tokens, isMarked: JSON.stringify(block).includes('"cache_control":') };
    },
  );
}

function validationError(body: Body, headers: IncomingHttpHeaders): string | undefined {
  const prefixes = prefixesOf(body);
  if (!headers['x-api-key'] || !headers['anthropic-version'])
    return 'x-api-key and anthropic-version are required';
  if (!body.max_tokens) return 'max_tokens: Field required';
  if (prefixes.filter(({ isMarked }) => isMarked).length > MAX_BREAKPOINTS)
    return 'A maximum of 4 blocks with cache_control may be provided.';
  for (const { block, before } of prefixes) {
    if (block.type === 'text' && !block.text) return 'messages: text content blocks must be non-empty';
    if (block.type === 'thinking' && block.signature !== digest(before + String(block.thinking)))
      return 'Invalid `signature` in `thinking` block';
  }
  for (const [index, { content }] of body.messages.entries()) {
    const ids = blocksOf(content).flatMap(({ type, id }) => (type === 'tool_use' ? [id] : []));
    const next = blocksOf(body.messages[index + 1]?.content).slice(0, ids.length);
    if (!ids.every((id) => next.some((block) => block.tool_use_id === id)))
      return '`tool_use` ids were found without `tool_result` blocks immediately after';
  }
  return undefined;
}

export class ClaudeStandIn {
  readonly requests: { body: Body; input: number; read: number; written: number }[] = [];
  readonly refusals: string[] = [];
  readonly #cache = new Set<string>();
  readonly #server: Server;

  private constructor(script: (turn: number, body: Body) => ClaudeReply) {
    this.#server = createServer((request, response) => {
      void json(request).then((value) => {
        const body = value as Body;
        const message = validationError(body, request.headers);
        if (message) {
          this.refusals.push(message);
          const error = { type: 'error', error: { type: 'invalid_request_error', message } };
          return response.writeHead(400, { 'content-type': 'application/json' }).end(JSON.stringify(error));
        }
        const reply = script(body.messages.filter(({ role }) => role === 'assistant').length, body);
        const frames = this.#events(body, reply).map(
          (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
        );
        return response.writeHead(200, { 'content-type': 'text/event-stream' }).end(frames.join(''));
      });
    });
  }

  static async start(script: (turn: number, body: Body) => ClaudeReply): Promise<ClaudeStandIn> {
    const standIn = new ClaudeStandIn(script);
    await once(standIn.#server.listen(0, '127.0.0.1'), 'listening');
    return standIn;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/v1`;
  }

  /** The part of all input that was read from the cache. */
  get cachedShare(): number {
    const sum = (field: 'input' | 'read') =>
      this.requests.reduce((total, request) => total + request[field], 0);
    return sum('read') / sum('input');
  }

  [Symbol.dispose](): void {
    this.#server.close().closeAllConnections();
  }

  /** An entry is written only at a breakpoint, and looked for only in the blocks just before one. */
  #usage(body: Body) {
    const prefixes = prefixesOf(body);
    const reachable = prefixes.flatMap(({ isMarked }, index) =>
      isMarked ? prefixes.slice(Math.max(0, index + 1 - LOOKBACK_BLOCKS), index + 1) : [],
    );
    const read = Math.max(
      0,
      ...reachable.filter(({ hash }) => this.#cache.has(hash)).map(({ tokens }) => tokens),
    );
    const kept = prefixes.filter(({ isMarked, tokens }) => isMarked && tokens >= SHORTEST_CACHED_TOKENS);
    for (const { hash } of kept) this.#cache.add(hash);
    const [input, written] = [prefixes.at(-1)?.tokens ?? 0, Math.max(0, (kept.at(-1)?.tokens ?? 0) - read)];
    this.requests.push({ body, input, read, written });
    return {
      input_tokens: input - read - written,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: written,
    };
  }

  #events(body: Body, reply: ClaudeReply): Block[] {
    const { thinking, text, calls = [] } = reply;
    const usage = { ...this.#usage(body), output_tokens: 1 };
    const halves = (whole: string) => [whole.slice(0, whole.length / 2), whole.slice(whole.length / 2)];
    const blocks: [opening: Block, ...deltas: Block[]][] = calls.map(([name, input], index) => [
      { type: 'tool_use', id: `toolu_${this.requests.length}_${index}`, name, input: {} },
      ...halves(JSON.stringify(input)).map((part) => ({ type: 'input_json_delta', partial_json: part })),
    ]);
    if (text)
      blocks.unshift([
        { type: 'text', text: '' },
        ...halves(text).map((part) => ({ type: 'text_delta', text: part })),
      ]);
    if (thinking) {
      blocks.unshift([
        { type: 'thinking', thinking: '', signature: '' },
        ...halves(thinking).map((part) => ({ type: 'thinking_delta', thinking: part })),
        { type: 'signature_delta', signature: digest(`${prefixesOf(body).at(-1)?.hash}${thinking}`) },
      ]);
    }
    const message = {
      id: `msg_${this.requests.length}`,
      type: 'message',
      role: 'assistant',
      model: body.model,
      content: [],
      usage,
    };
    return [
      { type: 'message_start', message },
      ...blocks.flatMap(([opening, ...deltas], index) => [
        { type: 'content_block_start', index, content_block: opening },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
      {
        type: 'message_delta',
        delta: { stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn', stop_sequence: null },
        usage: { output_tokens: Math.ceil(JSON.stringify(reply).length / 4) },
      },
      { type: 'message_stop' },
    ];
  }
}
