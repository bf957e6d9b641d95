import { isTransient } from '@crewline/client';
import { assign, complete, crew, latch, SentinelGroup, TestStack, until, write } from '@crewline/testing';
import { readdirSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

const check = (number) => `test "$(sh part${number}.sh)" = ${number}`;

/** Three tasks side by side, each of two turns. */
function threeParts(beforeEnd = async () => {}) {
  const planner = [
    [1, 2, 3].map((number) =>
      assign(number, { depends_on: [], requirements: ['FR-1'], check: check(number) }),
    ),
  ];
  const coder = async ({ task, turn }) =>
    turn === 0 ? [write(`part${task}.sh`, `echo ${task}\n`)] : (await beforeEnd(), [complete()]);
  return crew({ planner, coder });
}

/** Waits out the gateway's reconnection. */
const settled = (stack, job) =>
  until(
    () => stack.settled(job).catch((error) => (isTransient(error) ? null : Promise.reject(error))),
    200_000,
  );
const archived = (stack, job) =>
  until(
    async () =>
      (await stack.paths(job)).includes('message_bus_log.md') &&
      readdirSync(join(stack.dataFolder, 'jobs', job.id)).includes('state.json'),
  );

async function expectWhole(stack, posted) {
  const job = await settled(stack, posted);
  expect([job.reason, job.verification.status]).toEqual([null, 'passed']);
  expect(await Promise.all([1, 2, 3].map((number) => stack.text(job, `code/part${number}.sh`)))).toEqual([
    'echo 1\n',
    'echo 2\n',
    'echo 3\n',
  ]);
  expect((await stack.log(job)).map(({ seq }) => seq)).toEqual(
    Array.from({ length: job.messageCount }, (_, index) => index + 1),
  );
}

test('when Sentinel promotes a replica that missed the merges, jobs go on from what it has', async () => {
  const group = await SentinelGroup.start();
  const stack = await TestStack.start({ env: { REDIS_URL: await group.url() } });
  onTestFinished(() => stack.stop().then(() => group.stop()));
  const [isCut, isPromoted] = [latch(), latch()];
  const ahead = await stack.post(threeParts(() => isCut));
  const waiting = await stack.post(threeParts(() => isPromoted));
  await until(() => stack.model.callsFor(ahead.idea, 'coder').length === 6);
  await group.cutReplica();
  isCut.open();
  await archived(stack, await stack.settled(ahead));
  await group.killPrimary();
  isPromoted.open();
  await Promise.all([expectWhole(stack, ahead), expectWhole(stack, waiting)]);
  expect(stack.model.callsFor(ahead.idea, 'coder').length).toBeGreaterThan(6);
  expect(stack.processes.filter(({ started }) => started.child.exitCode !== null)).toEqual([]);
});

test('a job that has ended is built again from any earlier point that Redis goes back to', async () => {
  const stack = await TestStack.start({ redis: 'embedded' });
  onTestFinished(() => stack.stop());
  const { redis } = stack;
  const log = join(
    redis.folder,
    readdirSync(redis.folder, { recursive: true }).find((name) => /(incr|^appendonly)\.aof$/.test(name)),
  );
  for (const share of [0.35, 0.55, 0.7, 0.85]) {
    const start = statSync(log).size;
    const job = await stack.build(threeParts(), { files: { 'given.txt': 'Kept.' } });
    await archived(stack, job);
    await redis.process.stop('SIGKILL');
    truncateSync(log, Math.floor(start + share * (statSync(log).size - start)));
    await redis.launch();
    await expectWhole(stack, job);
    expect(await stack.text(job, 'code/given.txt')).toBe('Kept.');
    await archived(stack, job);
  }
});
