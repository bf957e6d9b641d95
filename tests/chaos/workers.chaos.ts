import { complete, crew, latch, until, write } from '@crewline/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { audit, resumeSeconds } from './audit.ts';
import { Fleet, ONE_OF_EACH } from './fleet.ts';
import { runJob } from './workload.ts';

async function startFleet({ onTestFinished }, services, options?) {
  const fleet = await Fleet.start(services, options);
  onTestFinished(() => fleet.stop());
  return fleet;
}

const hello = write('hello.sh', 'echo hello');
const specs = (count: number, pauseMs: number) =>
  Array.from({ length: count }, (_, index) => ({
    idea: `Order ${index + 1}.`,
    tasks: 2,
    needsApproval: false,
    hasFiles: false,
    pauseMs,
  }));

test('a step that keeps killing its worker fails its own job and no other', async (context) => {
  const fleet = await startFleet(context, ONE_OF_EACH, { skipsLockTime: true });
  const { stack } = fleet;
  const coderCalls = () => stack.model.calls.filter(({ agent }) => agent === 'coder');
  const poisoned = await stack.post(
    crew({
      async coder(call) {
        await until(() => coderCalls().length >= 4);
        await fleet.end(fleet.callerOf(call), 'SIGKILL');
        return 'Nobody hears this.';
      },
    }),
  );
  // These are slow enough to be under way at every death, unless they are kept apart.
  const innocent = crew({
    async coder({ closed }) {
      await (coderCalls().length <= 4 ? closed : sleep(2_000));
      return [hello, complete()];
    },
  });
  const others = await Promise.all([1, 2, 3].map(() => stack.build(innocent)));

  expect(others.map(({ status }) => status)).toEqual(['succeeded', 'succeeded', 'succeeded']);
  expect((await stack.settled(poisoned)).reason).toEqual({
    code: 'step_crashed',
    message: 'The turn step failed 8 times: its worker died each time',
  });
  expect(stack.model.callsFor(poisoned.idea, 'coder')).toHaveLength(8);
});

test('a rolling restart repeats no model call and cuts no command short', async (context) => {
  const fleet = await startFleet(context, ONE_OF_EACH);
  const all = specs(6, 1_000);
  let isDone = false;
  const jobs = Promise.all(all.map((spec) => runJob(fleet.stack, spec))).finally(() => (isDone = true));
  const drained = new Set<string>();
  while (!isDone) {
    const member = fleet.healthy().find(({ proxy }) => proxy.held().length > 0);
    if (member) drained.add(`${member.service} ${await fleet.end(member, 'SIGTERM')}`);
    else await sleep(50);
  }

  const figures = await audit(fleet, all, await jobs);
  expect([...drained].sort()).toEqual(['clarifier 0', 'coder 0', 'planner 0', 'prd 0', 'tool-executor 0']);
  expect(figures).toEqual({
    modelCalls: 54,
    committedCalls: 54,
    commands: 12,
    interrupted: 0,
    pullRequests: 0,
  });
});

test('the steps of a killed worker go on once its locks run out', async (context) => {
  const fleet = await startFleet(context, ONE_OF_EACH);
  const all = specs(2, 1_000);
  const jobs = Promise.all(all.map((spec) => runJob(fleet.stack, spec)));
  for (const agent of ['clarifier', 'planner', 'coder']) {
    const call = await until(() => fleet.stack.model.calls.find((made) => made.agent === agent));
    await fleet.end(fleet.callerOf(call), 'SIGKILL');
  }

  await audit(fleet, all, await jobs);
  console.log({ resumeSeconds: resumeSeconds(fleet) });
  expect(resumeSeconds(fleet).length).toBeGreaterThanOrEqual(3);
});

test('a conversation outlasts a kill of the assistant in each of its turns', async (context) => {
  const fleet = await startFleet(context, ['gateway', 'assistant', 'tool-executor'], { skipsLockTime: true });
  const { model, client } = fleet.stack;
  const text = 'What is six times seven?';
  model.play(text, async (call) => {
    if (model.calls.length % 2 === 1) await fleet.end(fleet.callerOf(call), 'SIGKILL');
    return call.turn === 0 ? [['calculate', { expression: '6 * 7' }]] : `It is ${call.news}`;
  });
  const { id } = await client.conversations.start({ text });

  expect((await client.conversations.get(id, { wait: 60 })).answer).toMatch(/^It is .*42/);
  expect(model.calls.map(({ turn }) => turn)).toEqual([0, 0, 1, 1]);
});

test('a step that comes back to the worker that is still at it is done once', async (context) => {
  const fleet = await startFleet(context, ONE_OF_EACH);
  const [reached, released] = [latch<never>(), latch()];
  const job = await fleet.stack.post(
    crew({ coder: async (call) => (reached.open(call), await released, [hello, complete()]) }),
  );
  const coder = fleet.callerOf(await reached);
  await fleet.dropLocks(coder);
  await until(() => coder.proxy.held().length === 2);
  released.open();

  expect((await fleet.stack.settled(job)).status).toBe('succeeded');
  expect(fleet.stack.model.callsFor(job.idea, 'coder')).toHaveLength(1);
});

test('a worker that lost its lock hangs up once another has finished the step', async (context) => {
  const fleet = await startFleet(context, [...ONE_OF_EACH, 'coder']);
  const { model } = fleet.stack;
  const hungUp = latch();
  const job = await fleet.stack.post(
    crew({
      async coder({ turn, closed }) {
        if (model.callsFor(job.idea, 'coder').length === 1) await closed.then(() => hungUp.open());
        return turn === 0 ? [hello] : (await hungUp, [complete()]);
      },
    }),
  );
  const frozen = fleet.callerOf(await until(() => model.callsFor(job.idea, 'coder')[0]));
  frozen.process.child.kill('SIGSTOP');
  await until(() => model.callsFor(job.idea, 'coder').some(({ turn }) => turn === 1));
  frozen.process.child.kill('SIGCONT');

  expect((await fleet.stack.settled(job)).status).toBe('succeeded');
  expect(model.callsFor(job.idea, 'coder').map(({ turn }) => turn)).toEqual([0, 0, 1]);
});
