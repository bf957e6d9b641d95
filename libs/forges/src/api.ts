import { errorCode, errorMessage, VERSION } from '@crewline/contracts';
import { dispatcherFor } from '@crewline/programs/connections';
import type { IncomingHttpHeaders } from 'node:http';
import * as z from 'zod';
import { ForgeError } from './errors.ts';
import { errorFor } from './refusal.ts';

const TIMEOUT_MS = 60_000;
const MAX_ANSWER_BYTES = 32 * 2 ** 20;
const LOG_END_BYTES = 256 * 2 ** 10;
const MAX_PAGES = 100;
const MAX_REDIRECTS = 5;

type Query = Record<string, string | number>;

interface ApiOptions {
  name: string;
  url: string;
  token: string | null;
  tokenNeeds: string;
  pageSize: Query;
  signal?: AbortSignal | undefined;
  timeoutMs?: number;
}

interface Call {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH';
  path: string;
  query?: Query;
  body?: object;
  /** Only its end is kept, and it may be stored at another origin. */
  isLog?: boolean;
}

interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

/** Gitea gives some lists only a total. The next page is asked for by number, whatever address a link names. */
function hasNextPage({ link, 'x-total-count': total }: IncomingHttpHeaders, count: number): boolean {
  return link ? /\brel="?next\b/.test(String(link)) : count < Number(total);
}

/** A forge's REST API. Paths are below its root. */
export class Api {
  readonly #options: ApiOptions;
  readonly #forge: string;

  constructor(options: ApiOptions) {
    this.#options = options;
    this.#forge = `${options.name} at ${new URL(options.url).host}`;
  }

  async get<Value>(path: string, schema: z.ZodType<Value>, query: Query = {}): Promise<Value> {
    return this.#parse(path, schema, await this.#call({ method: 'GET', path, query }));
  }

  async send<Value>(
    method: Call['method'],
    path: string,
    body: object,
    schema: z.ZodType<Value>,
  ): Promise<Value> {
    return this.#parse(path, schema, await this.#call({ method, path, body }));
  }

  /** The items of every page. */
  async list<Item>(path: string, pageSchema: z.ZodType<Item[]>, query: Query = {}): Promise<Item[]> {
    const items: Item[] = [];
    let size = 0;
    for (let page = 1; page <= MAX_PAGES && size <= MAX_ANSWER_BYTES * 2; page++) {
      const answer = await this.#call({
        method: 'GET',
        path,
        query: { ...query, ...this.#options.pageSize, page },
      });
      const found = this.#parse(path, pageSchema, answer);
      items.push(...found);
      size += answer.text.length;
      const isLast =
        !hasNextPage(answer.headers, items.length) || (found.length === 0 && !answer.headers.link);
      if (isLast) return items;
    }
    throw new ForgeError(
      `${this.#forge} lists more at ${path} than can be read: over ${items.length} entries.`,
    );
  }

  async logEnd(path: string): Promise<string> {
    return this.withoutToken((await this.#call({ method: 'GET', path, isLog: true })).text);
  }

  withoutToken(text: string): string {
    const { token } = this.#options;
    return token ? text.replaceAll(token, '[token]') : text;
  }

  #parse<Value>(path: string, schema: z.ZodType<Value>, { text }: Answer): Value {
    try {
      return schema.parse(JSON.parse(text));
    } catch (error) {
      const field = error instanceof z.ZodError ? error.issues[0]?.path.join('.') : null;
      const fault = field === null ? 'is not JSON' : `has an unexpected ${field || 'form'}`;
      throw new ForgeError(
        `The answer of ${this.#forge} to ${path} ${fault}. Check the forge's address and its kind.`,
      );
    }
  }

  async #call(call: Call): Promise<Answer> {
    const { token, tokenNeeds, signal, timeoutMs = TIMEOUT_MS } = this.#options;
    const deadline = AbortSignal.timeout(timeoutMs);
    const request = `${call.method} ${call.path}`;
    let answer: Answer;
    try {
      answer = await this.#follow(call, signal ? AbortSignal.any([signal, deadline]) : deadline);
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof ForgeError) throw error;
      throw this.#networkError(request, deadline.aborted ? `no answer in ${timeoutMs / 1000} s` : error);
    }
    if (answer.status < 300) return answer;
    const body = this.withoutToken(answer.text);
    throw errorFor({ ...answer, body, forge: this.#forge, request, hasToken: Boolean(token), tokenNeeds });
  }

  #networkError(request: string, error: unknown): ForgeError {
    const code = errorCode(error) ?? '';
    const cause = `${request} to ${this.#forge} failed: ${this.withoutToken(errorMessage(error) || code)}.`;
    return /CERT|UNABLE_TO_VERIFY/.test(code)
      ? new ForgeError(
          `${cause} If it has a private certificate authority, name its file in NODE_EXTRA_CA_CERTS.`,
        )
      : new ForgeError(`${cause} Check the address and the network, or retry later.`, { isTemporary: true });
  }

  async #follow(call: Call, signal: AbortSignal): Promise<Answer> {
    let url = new URL(this.#options.url + call.path);
    for (const [name, value] of Object.entries(call.query ?? {})) url.searchParams.set(name, String(value));
    const { origin } = url;
    let { token } = this.#options;

    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const answer = await this.#exchange(call, url, token, signal);
      const { location } = answer.headers;
      if (answer.status < 300 || answer.status >= 400 || !location) return answer;
      url = new URL(location, url);
      if (url.origin === origin) continue;
      if (!call.isLog) {
        throw new ForgeError(
          `${this.#forge} redirects to ${url.origin}, which the token is not meant for. If it has moved there, set that address.`,
        );
      }
      token = null;
    }
    throw new ForgeError(`${this.#forge} redirects ${call.path} too many times. Check its address.`);
  }

  async #exchange(call: Call, url: URL, token: string | null, signal: AbortSignal): Promise<Answer> {
    const dispatcher = await dispatcherFor(url);
    const { statusCode, headers, body } = await dispatcher.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: call.method,
      headers: {
        accept: call.isLog ? '*/*' : 'application/json',
        'user-agent': `crewline/${VERSION}`,
        ...(token && { authorization: `Bearer ${token}` }),
        ...(call.body && { 'content-type': 'application/json' }),
      },
      body: call.body ? JSON.stringify(call.body) : null,
      signal,
    });

    let chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of body as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      size += chunk.length;
      if (call.isLog && size > LOG_END_BYTES * 2) {
        chunks = [Buffer.concat(chunks).subarray(-LOG_END_BYTES)];
        size = LOG_END_BYTES;
      } else if (size > MAX_ANSWER_BYTES) {
        throw new ForgeError(
          `The answer of ${this.#forge} to ${call.path} is over ${MAX_ANSWER_BYTES / 2 ** 20} MB.`,
        );
      }
    }
    return { status: statusCode, headers, text: Buffer.concat(chunks).toString() };
  }
}
