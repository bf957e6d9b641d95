import { TestRedis } from '@crewline/testing';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { commit, NEW_JOB } from './commit.ts';
import { LiveLog } from './live-log.ts';
import { readLog } from './message-log.ts';

test('a reader that falls far behind catches up from the store, with no gap and no repeat', async () => {
  const server = await TestRedis.start();
  const redis = new Redis(server.url, { lazyConnect: true, retryStrategy: () => null });
  await redis.connect();
  const leave = new AbortController();
  onTestFinished(async () => {
    leave.abort();
    redis.disconnect();
    await server.stop();
  });
  const live = await LiveLog.open(redis);
  let storedReads = 0;
  const readStored = (after) => (storedReads++, readLog(redis, 'a', after));
  const [quick, slow] = [0, 1].map(() => live.follow('a', '0-0', readStored, leave.signal));
  const nextOf = async (reader) => (await reader.next()).value.map(({ seq }) => seq);
  const versions = { a: NEW_JOB, b: NEW_JOB };
  async function say(jobId, turn) {
    const messages = [2 * turn, 2 * turn + 1].map((seq) => ({ jobId, seq }));
    versions[jobId] = await commit(redis, jobId, versions[jobId], messages, []);
  }

  await say('a', 0);
  const [quickSaw, slowSaw] = [await nextOf(quick), await nextOf(slow)];
  for (let turn = 1; turn < 50; turn++) {
    await Promise.all([say('b', turn - 1), say('a', turn)]);
    while (quickSaw.length < 2 * (turn + 1)) quickSaw.push(...(await nextOf(quick)));
  }
  while (slowSaw.length < 100) slowSaw.push(...(await nextOf(slow)));
  await Promise.all([quick.return(), slow.return()]);

  const all = Array.from({ length: 100 }, (_, seq) => seq);
  expect({ quickSaw, slowSaw, storedReads }).toEqual({ quickSaw: all, slowSaw: all, storedReads: 3 });
});
