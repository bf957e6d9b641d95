import { TestRedis, until } from '@crewline/testing';
import { Redis } from 'ioredis';
import { randomUUID } from 'node:crypto';
import { afterAll, expect, test } from 'vitest';
import { RateLimiter } from './rate-limiter.ts';

const server = await TestRedis.start();
const redis = new Redis(server.url);
afterAll(async () => {
  redis.disconnect();
  await server.stop();
});

function limiter(limits) {
  const subject = new RateLimiter(redis, randomUUID());
  const ask = async (waiter, claim = {}) =>
    (
      await subject.acquire(
        { waiter, ticket: waiter, owner: 'one', begun: false, tokens: 10, ...claim },
        limits,
      )
    ).granted;
  return { subject, ask };
}

test('tokens are reserved, and what a call does not use is given back', async () => {
  const { subject, ask } = limiter({ tokens: 1_000, windowMs: 60_000 });
  expect([await ask('a', { tokens: 700 }), await ask('b', { tokens: 700 })]).toEqual([true, false]);
  await subject.settle('a', 300);
  expect(await ask('b', { tokens: 700 })).toBe(true);
});

test('a claim that is sent again after a lost connection is counted once', async () => {
  const { ask } = limiter({ tokens: 1_000, windowMs: 60_000 });
  for (const waiter of ['a', 'a', 'b']) expect(await ask(waiter, { tokens: 400 })).toBe(true);
  expect(await ask('c', { tokens: 400 })).toBe(false);
});

test('small requests do not overtake a large one that waits', async () => {
  const { ask } = limiter({ tokens: 1_000, windowMs: 60_000 });
  await ask('first', { tokens: 500 });
  expect([await ask('large', { tokens: 900, begun: true }), await ask('small')]).toEqual([false, false]);
});

test('the window slides', async () => {
  const { subject, ask } = limiter({ requests: 1, windowMs: 300 });
  await ask('a');
  expect(await ask('b')).toBe(false);
  const settledAt = Date.now();
  await subject.settle('a', 10);
  await until(() => ask('b'));
  expect(Date.now() - settledAt).toBeGreaterThanOrEqual(299);
});

test("begun jobs go before new ones, and one user's hundred do not starve another's one", async () => {
  const limits = { requests: 1, windowMs: 60_000 };
  const { ask } = limiter(limits);
  await ask('served');
  const waiters = [
    ...Array.from({ length: 100 }, (_, index) => [`new-${index}`, {}]),
    ['begun', { begun: true }],
    ['other', { owner: 'another' }],
  ];
  for (const [waiter, claim] of waiters) await ask(waiter, claim);

  const order = [];
  for (limits.requests = 2; limits.requests <= 4; limits.requests++) {
    for (const [waiter, claim] of waiters.filter(([name]) => !order.includes(name))) {
      if (await ask(waiter, claim)) order.push(waiter);
    }
  }
  expect(order).toEqual(['other', 'begun', 'new-0']);
});
