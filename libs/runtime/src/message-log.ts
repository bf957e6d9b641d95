import type { Message } from '@crewline/contracts';
import type { Redis } from 'ioredis';
import { keys } from './keys.ts';

const BATCH = 200;

export function parseEntry([, fields]: [id: string, fields: string[]]): Message {
  return JSON.parse(fields[1] ?? '') as Message;
}

/** A job's messages, or the fleet's, that come after an id: oldest first, up to the present end. */
export function readLog(redis: Redis, jobId: string | null, after = '0-0'): AsyncIterable<Message> {
  const stream = jobId ? keys.log(jobId) : keys.fleetLog;
  return inBatches(after, (cursor) => redis.xrange(stream, `(${cursor}`, '+', 'COUNT', BATCH));
}

/** The fleet's messages that come before an id, or with null all of them: newest first. */
export function readBackwards(redis: Redis, before: string | null): AsyncIterable<Message> {
  return inBatches(before ?? '', (cursor) =>
    redis.xrevrange(keys.fleetLog, cursor ? `(${cursor}` : '+', '-', 'COUNT', BATCH),
  );
}

async function* inBatches(start: string, next: (cursor: string) => Promise<[string, string[]][]>) {
  for (let cursor = start; ;) {
    const entries = await next(cursor);
    yield* entries.map(parseEntry);
    const last = entries.at(-1);
    if (!last || entries.length < BATCH) return;
    cursor = last[0];
  }
}

export async function lastMessageId(redis: Redis): Promise<string> {
  return (await redis.get(keys.lastMessageId)) ?? '0-0';
}

export async function removeFromFleetLog(redis: Redis, messageIds: string[]): Promise<void> {
  for (let start = 0; start < messageIds.length; start += BATCH) {
    await redis.xdel(keys.fleetLog, ...messageIds.slice(start, start + BATCH));
  }
}
