// The openai client that sends every request. Its parsers are not used, since few endpoints keep to the format.
import type { ModelEndpoint } from '@crewline/contracts';
import { connectionPool } from '@crewline/programs/connections';
import OpenAI, { APIError } from 'openai';
import { isHostedBy, type EndpointProfile } from '../profile.ts';
import { readErrorBody } from './read-body.ts';
import { LONGEST_TIMER_MS } from './watchdog.ts';

/** The SDK adds headers from the environment, which may be meant for another host; only these leave. */
const SENT_HEADERS = ['accept', 'authorization', 'content-type', 'x-api-key', 'anthropic-version'];

// The timers are ours: undici's would end any wait at 300 s.
const dispatcherFor = connectionPool({ headersTimeout: 0, bodyTimeout: 0, keepAliveTimeout: 30_000 });

/** One POST on a kept-alive connection, for far less CPU than the platform's fetch. A redirect is not followed. */
async function leanFetch(input: string | URL | Request, init: RequestInit = {}): Promise<Response> {
  const url = new URL(input instanceof Request ? input.url : input);
  const given = init.headers instanceof Headers ? init.headers : new Headers(init.headers);
  const sent = SENT_HEADERS.map((name) => [name, given.get(name) ?? undefined]);
  const dispatcher = await dispatcherFor(url);
  const { statusCode, headers, body } = await dispatcher.request({
    origin: url.origin,
    path: url.pathname + url.search,
    method: 'POST',
    headers: { 'user-agent': 'crewline', ...Object.fromEntries(sent) },
    body: typeof init.body === 'string' ? init.body : null,
    signal: init.signal,
  });
  // A reader sees errors through iteration; one that comes after it has left must not end the process.
  body.on('error', () => {});
  const firstValues = Object.entries(headers).map(([name, value]) => [name, [value].flat()[0] ?? '']);
  const head = { status: Math.min(statusCode, 599), headers: Object.fromEntries(firstValues) };
  const isEmptyOrError = statusCode === 204 || statusCode >= 300;
  // The SDK would read an error of any length.
  return new Response(isEmptyOrError ? (await readErrorBody(body)) || null : body, head);
}

/** An answer with a status of 300 or more. */
export class EndpointError extends APIError<number, Headers> {
  constructor(
    status: number,
    headers: Headers,
    readonly body: unknown,
  ) {
    super(status, undefined, undefined, headers);
  }
}

class Client extends OpenAI {
  /** The SDK's own errors keep only a body's `error` field, and most servers put the cause elsewhere. */
  protected override makeStatusError(
    status: number,
    json: object,
    text: string | undefined,
    headers: Headers,
  ) {
    return new EndpointError(status, headers, text ?? json);
  }
}

/** By base URL, of which an operator names only a few. */
const clients = new Map<string, Client>();

export function clientFor({ baseUrl }: ModelEndpoint): OpenAI {
  const known = clients.get(baseUrl);
  if (known) return known;
  const { origin, pathname, searchParams } = new URL(baseUrl);
  const client = new Client({
    baseURL: origin + pathname,
    defaultQuery: Object.fromEntries(searchParams),
    apiKey: 'given with each request',
    organization: null,
    project: null,
    maxRetries: 0,
    timeout: LONGEST_TIMER_MS,
    logLevel: 'off',
    fetch: leanFetch,
  });
  clients.set(baseUrl, client);
  return client;
}

export function requestOptions(
  endpoint: ModelEndpoint,
  { api }: EndpointProfile,
  signal: AbortSignal,
): OpenAI.RequestOptions {
  const key = endpoint.apiKey || null;
  const isMessages = api === 'messages';
  // Gateways that speak Anthropic's format differ in which of the two headers they read.
  const isBearer = !isMessages || !isHostedBy(endpoint, 'anthropic.com');
  const headers = {
    accept: 'application/json, text/event-stream',
    authorization: key && isBearer ? `Bearer ${key}` : null,
    'x-api-key': isMessages ? key : null,
    'anthropic-version': isMessages ? '2023-06-01' : null,
  };
  return { signal, headers };
}
