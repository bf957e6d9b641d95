import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

interface WireMessage {
  role: string;
  content: string | null;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

export interface ModelCall {
  /** The model's name, which a test stack sets to the agent's. */
  agent: string;
  /** How many replies the history holds. */
  turn: number;
  /** The number of a coder's task. */
  task: number | null;
  /** The first user message, and all that was said since the last reply. */
  opening: string;
  news: string;
  body: { messages: WireMessage[]; tools?: unknown[]; max_tokens?: number };
  tokens: number;
  authorization: string | undefined;
  at: number;
  /** Resolves when the caller hangs up. */
  closed: Promise<unknown>;
}

export type ScriptedCall = [name: string, args: object];

export type ScriptedReply =
  | string
  | ScriptedCall[]
  | { text: string; calls: ScriptedCall[] }
  /** The text is streamed at once, but the reply stays open until the promise settles. */
  | { text: string; until: Promise<unknown> }
  | { status: number; error: object; headers?: Record<string, string> };

export type Script = (call: ModelCall) => ScriptedReply | Promise<ScriptedReply>;

/** An OpenAI-compatible endpoint on loopback that streams what a script says, and keeps a ledger. */
export class ScriptedModel {
  readonly calls: ModelCall[] = [];
  readonly #scripts = new Map<string, Script>();
  readonly #server: Server = createServer((request, response) => {
    this.#answer(request, response).catch((error: unknown) => {
      response
        .writeHead(400)
        .end(JSON.stringify({ error: { message: `The script failed: ${String(error)}` } }));
    });
  });

  static async start(): Promise<ScriptedModel> {
    const model = new ScriptedModel();
    await once(model.#server.listen(0, '127.0.0.1'), 'listening');
    return model;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/v1`;
  }

  /** Plays the script for each request whose opening holds the marker; the latest such script wins. */
  play(marker: string, script: Script): void {
    this.#scripts.set(marker, script);
  }

  callsFor(marker: string, agent?: string): ModelCall[] {
    return this.calls.filter((call) => call.opening.includes(marker) && (agent ?? call.agent) === call.agent);
  }

  stop(): void {
    this.#server.close().closeAllConnections();
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const raw = await text(request);
    const body = JSON.parse(raw) as ModelCall['body'] & { model: string };
    // A message with pictures or cache marks comes in parts.
    const textOf = (content: unknown) =>
      Array.isArray(content) ? content.map((part: { text?: string }) => part.text ?? '').join('') : content;
    const messages = body.messages.map((one) => ({ ...one, content: textOf(one.content) as string | null }));
    const opening = messages.find(({ role }) => role === 'user')?.content ?? '';
    const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
    const call: ModelCall = {
      agent: body.model,
      turn: messages.filter(({ role }) => role === 'assistant').length,
      task: Number(/^Your task, number (\d+)/m.exec(opening)?.[1]) || null,
      opening,
      news: messages
        .slice(Math.max(lastReply, 0) + 1)
        .map(({ content }) => content)
        .join('\n'),
      body,
      tokens: Math.ceil(raw.length / 4),
      authorization: request.headers.authorization,
      at: Date.now(),
      closed: new Promise((resolve) => response.on('close', resolve)),
    };
    this.calls.push(call);
    const script = [...this.#scripts].findLast(([marker]) => opening.includes(marker))?.[1];
    if (!script) throw new Error('no script fits this request');
    const reply = await script(call);
    if (typeof reply === 'string') return stream(response, { text: reply }, call.tokens);
    if (Array.isArray(reply)) return stream(response, { calls: reply }, call.tokens);
    if ('text' in reply) return stream(response, reply, call.tokens);
    response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
    response.end(JSON.stringify({ error: reply.error }));
  }
}

let lastId = 0;

async function stream(
  response: ServerResponse,
  { text, calls = [], until }: { text?: string; calls?: ScriptedCall[]; until?: Promise<unknown> },
  inputTokens: number,
): Promise<void> {
  const deltas = [
    { role: 'assistant' },
    ...(text?.split(/(?<= )/).map((content) => ({ content })) ?? []),
    ...calls.flatMap(([name, args], index) => [
      {
        tool_calls: [{ index, id: `call_${++lastId}`, type: 'function', function: { name, arguments: '' } }],
      },
      { tool_calls: [{ index, function: { arguments: JSON.stringify(args) } }] },
    ]),
  ];
  const outputTokens = Math.ceil(JSON.stringify(calls.length > 0 ? calls : (text ?? '')).length / 4);
  const id = `reply_${++lastId}`;
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' }] },
    {
      choices: [],
      usage: {
        prompt_tokens: inputTokens,
        completion_tokens: outputTokens,
        total_tokens: inputTokens + outputTokens,
      },
    },
  ];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const [index, chunk] of chunks.entries()) {
    if (until && index === deltas.length) await until;
    response.write(`data: ${JSON.stringify({ id, ...chunk })}\n\n`);
  }
  response.end('data: [DONE]\n\n');
}
