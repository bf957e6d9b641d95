import type { Request, Response } from 'express';
import type * as z from 'zod';
import type { Caller } from './access.ts';
import type { Gateway } from './gateway.ts';
import { readJson } from './request-body.ts';
import { parse } from './validation.ts';

export interface Exchange {
  gateway: Gateway;
  caller: Caller;
  request: Request;
  response: Response;
}

/** Whoever starts a job, also where no request with a key does. */
export type Poster = Pick<Exchange, 'gateway' | 'caller'>;

interface Description<Query, Body> {
  method: 'get' | 'post' | 'patch' | 'delete';
  /** In Express's syntax. */
  path: string;
  summary: string;
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /** Those that the handler reads. */
  headers?: z.ZodObject;
  status?: number;
  /** The JSON that it answers with, and any other media types that it takes or gives. */
  returns?: z.ZodType;
  takes?: string;
  gives?: string;
  /** It needs no access key. */
  isPublic?: boolean;
}

export interface Route extends Description<unknown, unknown> {
  serve(exchange: Exchange): Promise<void>;
}

/** What the handler returns is sent as JSON; if it returns nothing, it has answered by itself. */
export function route<Query = undefined, Body = undefined>(
  description: Description<Query, Body>,
  handle: (exchange: Exchange & { id: string; query: Query; body: Body }) => Promise<object | void>,
): Route {
  return {
    ...description,
    async serve(exchange) {
      const { request, response } = exchange;
      const query = (description.query && parse(description.query, request.query)) as Query;
      const body = (description.body && parse(description.body, await readJson(request, response))) as Body;
      const result = await handle({ ...exchange, id: String(request.params.id), query, body });
      if (result) response.status(description.status ?? 200).json(result);
    },
  };
}

/** Fires when the client leaves, or the gateway stops. */
export function whileConnected({ response, gateway }: Exchange): AbortController {
  const controller = new AbortController();
  const abort = () => controller.abort();
  gateway.stopping.addEventListener('abort', abort, { signal: controller.signal });
  response.on('close', abort);
  if (response.destroyed || gateway.stopping.aborted) abort();
  return controller;
}
