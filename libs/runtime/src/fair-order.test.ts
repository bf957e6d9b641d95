import { TestRedis } from '@crewline/testing';
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { noteWaiting, peekQueue, placeInQueue, priorityFor } from './fair-order.ts';
import { keys } from './keys.ts';

const server = await TestRedis.start();
const connection = new Redis(server.url, { maxRetriesPerRequest: null });
const options = { connection, prefix: keys.queues };
const [queue, worker] = [new Queue('coder', options), new Worker('coder', null, options)];
beforeEach(() => connection.flushall());
afterAll(async () => {
  await Promise.all([queue.close(), worker.close(true)]);
  connection.disconnect();
  await server.stop();
});

let count = 0;
/** A job's name begins with its key's letter. */
async function add(job, { isLong = true, queueRank = null } = {}) {
  const step = { id: `${job}-${count++}`, queue: 'coder', isLong };
  const priority = await priorityFor(connection, { id: job, owner: job[0], queueRank }, step);
  await queue.add(job, {}, { jobId: step.id, priority });
  if (isLong) await noteWaiting(connection, job[0], step, priority);
  return step;
}
const flood = async (key, jobs) => {
  for (let index = 0; index < jobs; index++) await add(`${key}${index}`);
};
/** Each job that is taken comes back with its next step. */
async function take(steps) {
  const taken = [];
  while (taken.length < steps) {
    const { name } = await worker.getNextJob('token', { block: false });
    taken.push(name);
    await add(name);
  }
  return taken;
}
const share = (taken, prefix) => taken.filter((name) => name.startsWith(prefix)).length / taken.length;

test("one key's step does not wait behind another's 400 jobs", async () => {
  await flood('a', 400);
  await take(30);
  expect(await placeInQueue(connection, await add('b'))).toBeLessThanOrEqual(4);
});

test('keys get equal shares, whatever they have waiting', async () => {
  await Promise.all([flood('a', 200), flood('b', 20), flood('c', 1)]);
  const taken = await take(300);
  for (const key of 'abc') expect(Math.abs(share(taken, key) - 1 / 3)).toBeLessThan(0.07);
});

test('a job with many tasks takes turns with another of its key', async () => {
  for (let task = 0; task < 50; task++) await add('a-large');
  await add('a-small');
  expect(share(await take(40), 'a-small')).toBeGreaterThan(0.3);
});

test('a job that has begun goes before those of its key that have not', async () => {
  for (let queueRank = 0; queueRank < 50; queueRank++) await add(`a${queueRank}`, { queueRank });
  expect(await placeInQueue(connection, await add('a-begun'))).toBeLessThanOrEqual(3);
});

test('quick steps come first, and a step that is queued is not given a second turn', async () => {
  await flood('a', 5);
  const quick = await add('a9', { isLong: false });
  expect(await placeInQueue(connection, quick)).toBe(1);
  expect(await peekQueue(connection, 'coder', ['a'])).toEqual({
    hasAny: true,
    hasQuick: true,
    unserved: undefined,
  });
  expect(await priorityFor(connection, { id: 'a9', owner: 'a', queueRank: null }, quick)).toBeNull();
});

test('the first step of a key that is not served is found wherever it waits', async () => {
  await flood('a', 5);
  const [first, second] = [await add('b'), await add('b')];
  expect((await peekQueue(connection, 'coder', ['a'])).unserved).toBe(first.id);
  await queue.remove(first.id);
  expect((await peekQueue(connection, 'coder', ['a'])).unserved).toBe(second.id);
});

test('a clock near its end starts again once nothing waits', async () => {
  await connection.hset(keys.turns('coder', 'long', 'clock'), { now: 2 ** 20 - 5, last: 2 ** 20 - 5 });
  await flood('a', 50);
  expect(await placeInQueue(connection, await add('b'))).toBeLessThanOrEqual(3);
});
