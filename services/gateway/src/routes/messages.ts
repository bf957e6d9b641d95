import {
  isLastMessage,
  limits,
  matchesFilter,
  messageFilterSchema,
  messageIdSchema,
  messageSchema,
  pageSchema,
  type Message,
  type Page,
} from '@crewline/contracts';
import type { JobState } from '@crewline/pipeline';
import { lastMessageId, readBackwards, readLog, singly } from '@crewline/runtime';
import * as z from 'zod';
import { streamEvents } from '../event-stream.ts';
import { storeOf } from '../gateway.ts';
import { requireStores } from '../require-storage.ts';
import { conversationResource, jobResource, type Resource } from '../resource.ts';
import { route, whileConnected, type Exchange } from '../route.ts';
import { parse } from '../validation.ts';

const query = messageFilterSchema.extend({
  /** `now` stands for the latest message. */
  after: z.union([z.literal('now'), messageIdSchema], 'must be the id of a message, or now').optional(),
  limit: z.coerce.number().int().min(1).max(limits.pageSize).default(100),
});
const fleetQuery = query.extend({
  before: query.shape.after.describe('Gives the page before this message, or before now, newest first'),
});
type Query = z.infer<typeof fleetQuery>;

const resumption = z.object({ 'last-event-id': messageIdSchema.optional() });
const PAGE_CHARACTERS = 8_000_000;

const withCount = (id: string) => (id.includes('-') ? id : `${id}-0`);

/** One job's log, or with a null job the fleet's, as a page or as a live stream. */
async function serveLog(
  exchange: Exchange & { query: Query },
  job: JobState | null,
): Promise<Page<Message> | void> {
  const { gateway, request, response } = exchange;
  const { redis, jobs, live, pairing } = gateway;
  await (job ? jobs.requireArchive(job) : requireStores(pairing));
  const { before, limit } = exchange.query;
  if (before && /^[0-]+$/.test(before)) return { items: [], next: null };
  if (before) {
    const earlier = readBackwards(redis, before === 'now' ? null : withCount(before));
    return pageOf(shown(exchange, null, singly(earlier)), limit);
  }
  const lastSeen = parse(resumption, { 'last-event-id': request.get('last-event-id') || undefined })[
    'last-event-id'
  ];
  const asked = lastSeen ?? exchange.query.after ?? '0';
  const after = asked === 'now' ? await lastMessageId(redis) : withCount(asked);
  const read = (cursor: string) => (job ? jobs.messages(job, cursor) : readLog(redis, null, cursor));
  const stored = () => shown(exchange, job, singly(read(after)));
  if (!request.get('accept')?.includes('text/event-stream')) {
    return pageOf(stored(), limit);
  }

  // A browser reconnects to a stream that ends, unless it is then told that there is no more.
  if (job?.ending && lastSeen && (await pageOf(stored(), 1)).items.length === 0) {
    return void response.status(204).end();
  }
  const connected = whileConnected(exchange);
  const { signal } = connected;
  // A log that cannot grow is broken off, and the reader is told why when it comes back.
  pairing.onLoss(() => connected.abort(), signal);
  if (job && !job.ending) await requireStores(pairing);
  const batches = job?.ending
    ? stored()
    : shown(exchange, job, live.follow(job?.id ?? null, after, read, signal));
  response.set('crewline-after', after);
  await streamEvents(response, batches, signal);
}

async function* shown(
  exchange: Exchange & { query: Query },
  job: JobState | null,
  batches: AsyncIterable<Message[]>,
) {
  const { caller, gateway } = exchange;
  const owned = new Map<string, boolean>();
  async function isVisible({ jobId }: Message): Promise<boolean> {
    if (owned.size > 10_000) owned.clear();
    const isOwner = owned.get(jobId) ?? (await gateway.jobs.store.isOwner(caller.name, jobId));
    owned.set(jobId, isOwner);
    return isOwner;
  }
  for await (const batch of batches) {
    const kept = [];
    for (const message of batch) {
      if (matchesFilter(message, exchange.query) && (job || caller.seesAll || (await isVisible(message))))
        kept.push(message);
    }
    // A batch that stays whole stays shared.
    if (kept.length > 0) yield kept.length === batch.length ? batch : kept;
    if (job && batch.some(isLastMessage)) return;
  }
}

async function pageOf(batches: AsyncIterable<Message[]>, limit: number): Promise<Page<Message>> {
  const items: Message[] = [];
  let characters = 0;
  for await (const batch of batches) {
    for (const message of batch) {
      if (items.length === limit || characters > PAGE_CHARACTERS)
        return { items, next: items.at(-1)?.id ?? null };
      items.push(message);
      characters += JSON.stringify(message).length;
    }
  }
  return { items, next: null };
}

const log = {
  method: 'get',
  query,
  headers: resumption,
  returns: pageSchema(messageSchema),
  gives: 'text/event-stream',
} as const;

function logRoutes(resource: Resource) {
  const { noun, path } = resource;
  const find = ({ gateway, caller }: Exchange, id: string) => storeOf(gateway, resource).find(id, caller);
  return [
    route(
      { ...log, path: `${path}/:id/messages`, summary: `A ${noun}'s log, oldest first` },
      async (exchange) => serveLog(exchange, await find(exchange, exchange.id)),
    ),
    route(
      {
        method: 'get',
        path: `${path}/:id/deltas`,
        summary: `The text of a ${noun}'s model calls as it arrives`,
        gives: 'text/event-stream',
      },
      async (exchange) => {
        const { gateway, id, response } = exchange;
        await find(exchange, id);
        const { signal } = whileConnected(exchange);
        await streamEvents(response, await gateway.deltas.listen(id, signal), signal);
      },
    ),
  ];
}

export const messageRoutes = [
  route(
    { ...log, query: fleetQuery, path: '/v1/messages', summary: "The fleet's log, oldest first" },
    (exchange) => serveLog(exchange, null),
  ),
  ...[jobResource, conversationResource].flatMap(logRoutes),
];
