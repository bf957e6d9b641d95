import { causeOf, errorMessage, VERSION } from '@crewline/contracts';
import type { CallToolResult, Client, RequestOptions, Tool, Transport } from '@modelcontextprotocol/client';
import type { ProgramAddress, WebAddress } from './address.ts';
import { suggestsDiscover, type Opening } from './opening.ts';
import { ProgramTransport } from './program-transport.ts';
import type { Sdk } from './sdk.ts';
import { webTransport } from './web-transport.ts';

const MAX_TOOLS = 1_000;
/** A first `npx` or `uvx` downloads the server, however quick its tools are. */
const MIN_START_SECONDS = 30;

/** The server has forgotten this session, as after a restart, and did not run the request. */
export class SessionExpired extends Error {}

/** The server would not open with `initialize`, and may with `server/discover`. */
export class OpeningRefused extends Error {}

/** One session with a server. After a hang or a loss it takes no new work, and a new one is opened. */
export class Connection {
  isUsable = true;
  /** How the connection that replaces this one should open. */
  nextOpening: Opening = 'initialize';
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
    private readonly opening: Opening,
    private readonly timeoutSeconds: number,
    private readonly onClosed: () => void,
  ) {
    const onLost = (why: string) => void this.close(why);
    this.#transport =
      address.kind === 'program'
        ? new ProgramTransport(sdk, address, onLost)
        : webTransport(sdk, address, onLost);
    this.#client = new sdk.Client(
      { name: 'crewline', version: VERSION },
      { versionNegotiation: { mode: opening === 'discover' ? 'auto' : 'legacy' } },
    );
    this.#client.onerror = () => void this.#probe();
    this.#client.setNotificationHandler('notifications/tools/list_changed', () => {
      this.#tools = undefined;
    });
  }

  async tools(): Promise<Tool[]> {
    const startSeconds = Math.max(this.timeoutSeconds, MIN_START_SECONDS);
    try {
      await (this.#opened ??= this.#ask(startSeconds, (options) => this.#open(options)));
      // From 2026-07-28 no session announces changes, and a stale list could pass a command off as a query.
      if (this.#client.getProtocolEra() === 'modern') this.#tools = undefined;
      return await (this.#tools ??= this.#ask(startSeconds, (options) => this.#list(options)));
    } catch (error) {
      this.#retire();
      if (this.nextOpening === 'initialize') throw error;
      // The program may hold a port or a lock that its next start needs.
      await this.close();
      throw new OpeningRefused(errorMessage(error));
    }
  }

  call(
    { name, inputSchema }: Tool,
    args: Record<string, unknown>,
    signal: AbortSignal,
  ): Promise<CallToolResult> {
    // The input schema names the arguments that also go in headers. With an output schema, the SDK would
    // refuse results that a model can still read.
    const toolDefinition = { name, inputSchema };
    return this.#ask(
      this.timeoutSeconds,
      (options) => this.#client.callTool({ name, arguments: args }, { ...options, toolDefinition }),
      signal,
    );
  }

  close(why = 'the connection was closed'): Promise<void> {
    this.isUsable = false;
    this.#lost.abort(new Error(why));
    return (this.#closed ??= this.#transport.close().finally(this.onClosed));
  }

  async #open(options: RequestOptions): Promise<void> {
    try {
      await this.#client.connect(this.#transport, options);
    } catch (error) {
      if (this.opening === 'initialize' && suggestsDiscover(this.sdk, error)) this.nextOpening = 'discover';
      throw error;
    }
  }

  async #list(options: { timeout: number }): Promise<Tool[]> {
    if (!this.#client.getServerCapabilities()?.tools) return [];
    const tools: Tool[] = [];
    let cursor: string | undefined;
    do {
      const request = { method: 'tools/list', params: { cursor } } as const;
      const page = await this.#client.request(request, options);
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
      // A ProtocolError is an answer: the server is well.
      if (!(error instanceof this.sdk.ProtocolError)) this.isUsable = false;
      throw this.#explain(error);
    } finally {
      clearTimeout(timer);
      for (const source of sources) source.removeEventListener('abort', stop);
      this.#pending--;
      if (!this.isUsable) this.#retire();
    }
  }

  #explain(error: unknown): Error {
    if (error instanceof this.sdk.SdkHttpError) {
      const message = `HTTP ${error.status}: ${error.message.replace(/^.*?endpoint: /, '')}`;
      // The protocol says 404; many servers say 400.
      const isExpired = this.#transport.sessionId && (error.status === 404 || error.status === 400);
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
    // Revision 2026-07-28 has no ping.
    const answer = this.#client.getProtocolEra() === 'modern' ? this.#client.discover() : this.#client.ping();
    await answer.catch((error: unknown) => {
      const isBusy =
        error instanceof this.sdk.SdkError && error.code === this.sdk.SdkErrorCode.RequestTimeout;
      if (!isBusy && !(error instanceof this.sdk.ProtocolError))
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
