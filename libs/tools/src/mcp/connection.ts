import { causeOf, errorMessage, VERSION } from '@crewline/contracts';
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { CallToolResult, Tool } from '@modelcontextprotocol/sdk/types.js';
import type { ProgramAddress, WebAddress } from './address.ts';
import { ProgramTransport } from './program-transport.ts';
import type { Sdk } from './sdk.ts';
import { webTransport } from './web-transport.ts';

const MAX_TOOLS = 1_000;
/** A first `npx` or `uvx` downloads the server, however quick its tools are. */
const MIN_START_SECONDS = 30;

/** The server has forgotten this session, as after a restart, and did not run the request. */
export class SessionExpired extends Error {}

/** One session with a server. After a hang or a loss it takes no new work, and a new one is opened. */
export class Connection {
  isUsable = true;
  readonly #client: Client;
  readonly #transport: Transport;
  readonly #lost = new AbortController();
  #opened: Promise<void> | undefined;
  #tools: Promise<Tool[]> | undefined;
  #closed: Promise<void> | undefined;
  #pending = 0;
  #isProbing = false;

  constructor(
    private readonly sdk: Sdk,
    address: ProgramAddress | WebAddress,
    private readonly timeoutSeconds: number,
    private readonly onClosed: () => void,
  ) {
    const onLost = (why: string) => void this.close(why);
    this.#transport =
      address.kind === 'program'
        ? new ProgramTransport(sdk, address, onLost)
        : webTransport(sdk, address, onLost);
    this.#client = new sdk.Client({ name: 'crewline', version: VERSION });
    this.#client.onerror = () => void this.#probe();
    this.#client.setNotificationHandler(sdk.ToolListChangedNotificationSchema, () => {
      this.#tools = undefined;
    });
  }

  async tools(): Promise<Tool[]> {
    const startSeconds = Math.max(this.timeoutSeconds, MIN_START_SECONDS);
    try {
      await (this.#opened ??= this.#ask(startSeconds, (options) =>
        this.#client.connect(this.#transport, options),
      ));
      return await (this.#tools ??= this.#ask(startSeconds, (options) => this.#list(options)));
    } catch (error) {
      this.#retire();
      throw error;
    }
  }

  call(name: string, args: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    const request = { method: 'tools/call', params: { name, arguments: args } } as const;
    return this.#ask(
      this.timeoutSeconds,
      (options) => this.#client.request(request, this.sdk.CallToolResultSchema, options),
      signal,
    );
  }

  close(why = 'the connection was closed'): Promise<void> {
    this.isUsable = false;
    this.#lost.abort(new Error(why));
    return (this.#closed ??= this.#transport.close().finally(this.onClosed));
  }

  async #list(options: { timeout: number }): Promise<Tool[]> {
    if (!this.#client.getServerCapabilities()?.tools) return [];
    const tools: Tool[] = [];
    let cursor: string | undefined;
    do {
      const request = { method: 'tools/list', params: { cursor } } as const;
      const page = await this.#client.request(request, this.sdk.ListToolsResultSchema, options);
      tools.push(...page.tools);
      if (tools.length > MAX_TOOLS) throw new Error(`it lists more than the limit of ${MAX_TOOLS} tools`);
      cursor = page.nextCursor;
    } while (cursor);
    return tools;
  }

  async #ask<Answer>(
    seconds: number,
    send: (options: { timeout: number; signal: AbortSignal }) => Promise<Answer>,
    signal?: AbortSignal,
  ): Promise<Answer> {
    // The SDK tells the server of an abort even after the answer, so it gets a signal of this request alone.
    const request = new AbortController();
    const sources = signal ? [signal, this.#lost.signal] : [this.#lost.signal];
    for (const source of sources) source.throwIfAborted();
    const stop = () => request.abort(sources.find(({ aborted }) => aborted)?.reason);
    for (const source of sources) source.addEventListener('abort', stop);
    const timer = setTimeout(() => {
      this.isUsable = false;
      request.abort(new Error(`it gave no answer in ${seconds} s (timeoutSeconds)`));
    }, seconds * 1000);
    this.#pending++;
    try {
      // Our timer also covers what the SDK's does not, such as opening a stream, so the SDK's is set later.
      return await untilAborted(send({ timeout: seconds * 2000, signal: request.signal }), request.signal);
    } catch (error) {
      if (request.signal.aborted) throw request.signal.reason;
      // An McpError is an answer: the server is well.
      if (!(error instanceof this.sdk.McpError)) this.isUsable = false;
      throw this.#explain(error);
    } finally {
      clearTimeout(timer);
      for (const source of sources) source.removeEventListener('abort', stop);
      this.#pending--;
      if (!this.isUsable) this.#retire();
    }
  }

  #explain(error: unknown): Error {
    if (error instanceof this.sdk.StreamableHTTPError && (error.code ?? 0) > 0) {
      const message = `HTTP ${error.code}: ${error.message.replace(/^.*?endpoint: /, '')}`;
      // The protocol says 404; many servers say 400.
      const isExpired = this.#transport.sessionId && (error.code === 404 || error.code === 400);
      return isExpired ? new SessionExpired(message) : new Error(message);
    }
    return new Error(errorMessage(causeOf(error)));
  }

  /** Other jobs' calls may be under way, and get their time. */
  #retire(): void {
    this.isUsable = false;
    if (this.#pending === 0) void this.close();
  }

  /** The SDK reports a broken stream but leaves its call waiting, so ask whether the server is still there. */
  async #probe(): Promise<void> {
    if (this.#isProbing || !this.#tools || this.#closed) return;
    this.#isProbing = true;
    await this.#client.ping().catch((error: unknown) => {
      if (!(error instanceof this.sdk.McpError))
        void this.close(`the connection was lost (${this.#explain(error).message})`);
    });
    this.#isProbing = false;
  }
}

/** Rejects with the signal's reason, without waiting for the work to notice. */
export function untilAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const stop = () => reject(signal.reason);
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', stop));
  });
}
