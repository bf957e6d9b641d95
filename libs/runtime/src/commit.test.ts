import { TestRedis } from '@crewline/testing';
import { Redis } from 'ioredis';
import { afterAll, expect, test } from 'vitest';
import { commit, NEW_JOB } from './commit.ts';
import { keys } from './keys.ts';

const server = await TestRedis.start();
const redis = new Redis(server.url);
afterAll(async () => {
  redis.disconnect();
  await server.stop();
});

test("the fleet's stream is capped, and a job's own log is not", async () => {
  const messages = Array.from({ length: 2_000 }, (_, seq) => ({ seq }));
  for (let version = NEW_JOB; version.revision < 26;)
    version = await commit(redis, 'job', version, messages, []);
  expect(await redis.xlen(keys.log('job'))).toBe(52_000);
  expect(Math.floor((await redis.xlen(keys.fleetLog)) / 1_000)).toBe(50);
});

test('a commit from before a loss of writes is refused, although its revision has come again', async () => {
  const lost = await commit(redis, 'other', NEW_JOB, [], []);
  await redis.del(keys.job('other'));
  const kept = await commit(redis, 'other', NEW_JOB, [], []);
  expect(await commit(redis, 'other', lost, [], [])).toBeNull();
  expect(await commit(redis, 'other', kept, [], [])).toMatchObject({ revision: 2 });
});
