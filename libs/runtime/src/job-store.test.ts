import { applyCommand, createJob } from '@crewline/pipeline';
import { definitionsOf, loadSettings } from '@crewline/settings';
import { TestRedis } from '@crewline/testing';
import { Redis } from 'ioredis';
import { devNull } from 'node:os';
import { afterAll, expect, test } from 'vitest';
import { JobStore } from './job-store.ts';

const server = await TestRedis.start();
const redis = new Redis(server.url);
afterAll(async () => {
  redis.disconnect();
  await server.stop();
});

const pipeline = definitionsOf(loadSettings({ CREWLINE_CONFIG: devNull })).pipelines.get('default');
const brief = {
  idea: 'x',
  approval: 'auto',
  check: null,
  pipeline,
  protect: [],
  retire: [],
  sources: [],
  attempts: 1,
  repository: null,
  deliver: null,
  trigger: null,
  setup: {},
  credentials: null,
  webhook: null,
};
const newJob = (id: string) =>
  new JobStore(redis).create(
    createJob({ id, owner: 'o', brief, budget: { tokens: 1, usd: null }, queueRank: null }, 0),
  );
const steer = (text: string) => (state) => applyCommand(state, { type: 'steer', text }, 0);
const texts = ['a', 'b', 'c', 'd', 'e', 'f'];

test('updates that one process makes at once take turns, and a refused one holds up no other', async () => {
  const store = new JobStore(redis);
  const job = await newJob('turns');
  const decided = [];
  const outcomes = await Promise.allSettled(
    texts.map((text) =>
      store.update(job, (state) => {
        decided.push(text);
        if (text === 'a') throw new Error('refused');
        return steer(text)(state);
      }),
    ),
  );
  expect(decided).toEqual(texts);
  expect(await store.load('turns')).toEqual(outcomes.at(-1).value.job);
  expect((await store.load('turns')).state.steering).toEqual(texts.slice(1));
});

test('no update is lost when two processes race', async () => {
  const stores = [new JobStore(redis), new JobStore(redis)];
  const job = await newJob('race');
  await Promise.all(texts.map((text, index) => stores[index % 2].update(job, steer(text))));
  expect((await stores[0].refresh(job)).state.steering.toSorted()).toEqual(texts);
});
