// The routes that jobs and conversations have in common.
import { limits, pageSchema, replySchema, resumeSchema } from '@crewline/contracts';
import type { JobState, UserCommand } from '@crewline/pipeline';
import { lastMessageId, readLog } from '@crewline/runtime';
import * as z from 'zod';
import { storeOf } from '../gateway.ts';
import { keyOf, postHeaders } from '../idempotency.ts';
import { listIds, type ListQuery } from '../list-jobs.ts';
import { requireStores } from '../require-storage.ts';
import { isMoving, type Resource } from '../resource.ts';
import { route, whileConnected, type Exchange } from '../route.ts';

export const pageQuery = z.object({
  limit: z.coerce.number().int().min(1).max(limits.pageSize).default(50),
  cursor: z
    .string()
    .regex(/^(job|conv)_\w{26}$/, 'must be the `next` of an earlier page')
    .optional(),
});

export const waitQuery = (seconds: number) =>
  z.object({ wait: z.coerce.number().min(0).max(limits.waitSeconds).default(seconds) });

/** Its view, once it is neither queued nor running, or when the time is up. */
export async function viewWhenSettled(exchange: Exchange, resource: Resource, id: string, seconds: number) {
  const { live, redis } = exchange.gateway;
  const store = storeOf(exchange.gateway, resource);
  const find = () => store.find(id, exchange.caller);
  const isSettled = (state: JobState) => !isMoving(resource.view(state));
  const position = seconds > 0 && (await lastMessageId(redis));
  const state = await find();
  if (!position || isSettled(state)) return store.view(state);

  const waiting = whileConnected(exchange);
  const timer = setTimeout(() => waiting.abort(), seconds * 1000);
  try {
    for await (const batch of live.follow(
      id,
      position,
      (after) => readLog(redis, id, after),
      waiting.signal,
    )) {
      // Most of a job's messages cannot be the last before it stops running.
      if (state.kind === 'build' && !batch.some(({ type }) => type === 'status' || type === 'question'))
        continue;
      const latest = await find();
      if (isSettled(latest)) return await store.view(latest);
    }
  } finally {
    clearTimeout(timer);
  }
  return store.view(await find());
}

export function commandRoute<Body>(
  resource: Resource,
  name: string,
  summary: string,
  body: z.ZodType<Body> | undefined,
  command: (body: Body) => UserCommand,
) {
  const path = `${resource.path}/:id/${name}`;
  return route(
    { method: 'post', path, summary, body, headers: postHeaders, returns: resource.schema },
    async (exchange) => {
      const store = storeOf(exchange.gateway, resource);
      return store.view(
        await store.command(exchange.id, exchange.caller, command(exchange.body), keyOf(exchange)),
      );
    },
  );
}

export function sharedRoutes(resource: Resource, listQuery: z.ZodType<ListQuery>) {
  const { noun, path, schema } = resource;
  return [
    route(
      {
        method: 'get',
        path,
        summary: `List ${noun}s, newest first`,
        query: listQuery,
        returns: pageSchema(schema),
      },
      async ({ gateway, caller, query }) => {
        const jobs = storeOf(gateway, resource);
        const { ids, next } = await listIds(jobs, caller, query);
        const states = await Promise.all(ids.map((id) => jobs.lookUp(id, caller)));
        if (ids.length === 0 || states.includes(null)) await requireStores(gateway.pairing);
        const items = await Promise.all(states.flatMap((state) => (state ? [jobs.view(state)] : [])));
        return { items, next };
      },
    ),
    route(
      { method: 'get', path: `${path}/:id`, summary: `Get a ${noun}`, query: waitQuery(0), returns: schema },
      (exchange) => viewWhenSettled(exchange, resource, exchange.id, exchange.query.wait),
    ),
    route(
      { method: 'delete', path: `${path}/:id`, summary: `Remove a ${noun} and its files`, status: 204 },
      async ({ gateway, id, caller, response }) => {
        await storeOf(gateway, resource).command(id, caller, { type: 'delete' });
        response.status(204).end();
      },
    ),
    commandRoute(resource, 'reply', `Answer what a ${noun} waits for`, replySchema, (reply) => ({
      type: 'reply',
      reply,
    })),
    commandRoute(resource, 'resume', `Go on with a paused ${noun}`, resumeSchema, ({ budget }) => ({
      type: 'resume',
      budget,
    })),
  ];
}
