import { causeOf, errorMessage, problemSchema } from '@crewline/contracts';
import { GatewayError, GatewayUnreachable } from './errors.ts';

export interface ClientOptions {
  url: string;
  accessKey?: string;
}

interface Call {
  method?: string;
  query?: Record<string, string | number | undefined>;
  json?: unknown;
  body?: Blob;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** One request to a gateway. A refusal is thrown as a GatewayError, and silence as GatewayUnreachable. */
export class Transport {
  constructor(private readonly options: ClientOptions & { idempotencyKey?: string }) {}

  async json<Result>(path: string, call?: Call): Promise<Result> {
    const response = await this.send(path, call);
    return (await response.json().catch((error: unknown) => {
      throw this.#unreachable(error);
    })) as Result;
  }

  async send(
    path: string,
    { method, query = {}, json, body, headers, signal }: Call = {},
  ): Promise<Response> {
    const { url, accessKey, idempotencyKey } = this.options;
    const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
      value === undefined ? [] : [[name, String(value)]],
    );
    const search = new URLSearchParams(given).toString();
    const response = await fetch(`${url.replace(/\/$/, '')}${path}${search && `?${search}`}`, {
      method,
      signal,
      body: json === undefined ? body : JSON.stringify(json),
      headers: {
        ...(json === undefined ? {} : { 'content-type': 'application/json' }),
        ...(accessKey ? { authorization: `Bearer ${accessKey}` } : {}),
        ...(method && idempotencyKey ? { 'idempotency-key': idempotencyKey } : {}),
        ...headers,
      },
    }).catch((error: unknown) => {
      throw signal?.aborted ? error : this.#unreachable(error);
    });
    if (response.ok) return response;
    const problem = problemSchema.safeParse(await response.json().catch(() => null));
    throw problem.success ? new GatewayError(problem.data) : this.#unreachable(`HTTP ${response.status}`);
  }

  #unreachable(error: unknown): GatewayUnreachable {
    const cause = errorMessage(causeOf(error));
    return new GatewayUnreachable(`No gateway answers at ${this.options.url}${cause && ` (${cause})`}.`);
  }
}
