import { CrewlineClient } from '@crewline/client';
import { assign, crew, latch, run, TestStack, until } from '@crewline/testing';
import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';

async function start() {
  const env = {
    CREWLINE_ACCESS_KEYS: 'admin:key-1,other:key-2',
    CREWLINE_ACCESS_KEY: 'key-1',
    CREWLINE_CONCURRENCY: '4',
  };
  const stack = await TestStack.start({ env });
  onTestFinished(() => stack.stop());
  return stack;
}

function buildAsOther(stack) {
  const idea = `Idea ${randomUUID()}`;
  stack.model.play(idea, crew());
  const other = new CrewlineClient({ url: stack.url, accessKey: 'key-2' });
  return other.submit({ idea, approval: 'auto' }).then((job) => stack.settled(job));
}

const busyReason = (stack, job) =>
  until(async () => {
    const { reason } = await stack.client.job(job.id);
    return reason?.code === 'workers_busy' && reason.message;
  });

test("while one job's commands fill the executor, another key's job is built, and the first says why it waits", async () => {
  const stack = await start();
  const planner = [Array.from({ length: 8 }, (_, index) => assign(index + 1, { depends_on: [] }))];
  const sleeper = await stack.post(crew({ planner, coder: () => [run('sleep 300')] }));
  await until(() => stack.model.callsFor(sleeper.idea, 'coder').length >= 4);
  expect(await busyReason(stack, sleeper)).toMatch(/tool-executor is busy.*number 1 in/);
  expect(await buildAsOther(stack)).toMatchObject({ verification: { status: 'passed' } });
  expect((await stack.client.job(sleeper.id)).status).toBe('running');
  await stack.client.cancel(sleeper.id);
});

test("while one key's jobs fill an agent, another key's job is built", async () => {
  const stack = await start();
  const never = latch();
  const jobs = await Promise.all(Array.from({ length: 40 }, () => stack.post(crew({ prd: () => never }))));
  await until(() => stack.model.calls.filter(({ agent }) => agent === 'clarifier').length === 40);
  const waiting = jobs.findLast(({ idea }) => stack.model.callsFor(idea, 'prd').length === 0);
  expect(await busyReason(stack, waiting)).toMatch(/prd is busy.*number \d+ in/);
  expect(await buildAsOther(stack)).toMatchObject({ verification: { status: 'passed' } });
  expect(stack.model.calls.filter(({ agent }) => agent === 'prd').length).toBeLessThanOrEqual(4 + 2);
  await Promise.all(jobs.map(({ id }) => stack.client.cancel(id)));
});
