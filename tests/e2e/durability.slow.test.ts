import { assign, complete, crew, latch, run, TestStack, until, write } from '@crewline/testing';
import { existsSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';

async function startStack({ onTestFinished }, options?) {
  const stack = await TestStack.start(options);
  onTestFinished(() => stack.stop());
  return stack;
}

const hello = write('hello.sh', 'echo hello');

// Each of these mostly waits for a dead worker's lock to run out.
describe.concurrent('after a kill', () => {
  test('a coder that died in mid-task is replaced, and no committed model call is repeated', async (context) => {
    const stack = await startStack(context);
    const reached = latch();
    let isFirst = true;
    const job = await stack.post(
      crew({
        async coder({ turn, closed }) {
          if (turn === 0) return [hello];
          if (turn === 1 && isFirst) {
            isFirst = false;
            reached.open();
            await closed;
          }
          return [complete()];
        },
      }),
    );
    await reached;
    await until(async () => (await stack.client.job(job.id)).usageByAgent.tester);
    await stack.kill('coder');
    const waiting = await until(async () => (await stack.client.job(job.id)).reason);
    expect(waiting).toEqual({ code: 'no_worker', message: expect.stringContaining('crewline serve coder') });
    await stack.serve('coder');

    const ended = await stack.settled(job);
    expect(ended).toMatchObject({ status: 'succeeded', usage: { requests: 7 } });
    const calls = stack.model.calls.map(({ agent, turn }) => `${agent} ${turn}`);
    expect(calls.toSorted()).toEqual([
      'clarifier 0',
      'coder 0',
      'coder 1',
      'coder 1',
      'planner 0',
      'planner 1',
      'prd 0',
      'tester 0',
    ]);
    const log = await stack.log(job);
    expect(log.map(({ seq }) => seq)).toEqual(log.map((_, index) => index + 1));
  });

  test("a command whose executor died is not started again, and the turn's other calls go on", async (context) => {
    const stack = await startStack(context);
    const job = await stack.post(
      crew({ coder: [[run('echo once >> ledger; sleep 600'), hello, complete()]] }),
    );
    const folder = join(stack.dataFolder, 'jobs', job.id);
    await until(() => statSync(join(folder, 'scratch/task-1/ledger'), { throwIfNoEntry: false })?.size);
    await stack.kill('tool-executor');
    // What a kill at other moments leaves.
    const litter = ['scratch', 'state.json.1.partial', 'repository.git-1', 'repository.git/overlay-1'];
    for (const path of litter) mkdirSync(join(folder, path), { recursive: true });
    await stack.serve('tool-executor');

    expect((await stack.settled(job)).status).toBe('succeeded');
    expect(stack.model.callsFor(job.idea, 'coder')[1].news).toMatch(
      /Interrupted, outcome unknown[^]*Not complete/,
    );
    expect(await stack.text(job, 'code/ledger')).toBe('once\n');
    await until(() => litter.every((path) => !existsSync(join(folder, path))));
  });
});

test('two coder processes share the work, and SIGTERM lets a model call finish', async (context) => {
  const stack = await startStack(context, {
    services: ['gateway', 'planner', 'coder', 'tool-executor'],
    env: { CREWLINE_CONCURRENCY: '1' },
    // It has no tester, which would need a coder process after both have stopped.
    config: 'pipelines: { plan: { phases: [{ agent: planner }] } }',
  });
  await stack.serve('coder', { OPENAI_API_KEY: 'second-coder-key' });
  const released = latch();
  const job = await stack.post(
    crew({
      planner: [[assign(1, { depends_on: [] }), assign(2, { depends_on: [] })]],
      coder: async ({ task }) => (await released, [write(`part${task}.txt`, 'x'), complete()]),
    }),
    { pipeline: 'plan', check: 'cat part1.txt part2.txt' },
  );
  await until(() => stack.model.callsFor(job.idea, 'coder').length === 2);
  const stopped = stack.kill('coder', 'SIGTERM');
  released.open();
  await stopped;

  expect((await stack.settled(job)).status).toBe('succeeded');
  const keys = stack.model.callsFor(job.idea, 'coder').map(({ authorization }) => authorization);
  expect(keys).toHaveLength(2);
  expect(new Set(keys).size).toBe(2);
  expect(await stack.paths(job)).toEqual(expect.arrayContaining(['code/part1.txt', 'code/part2.txt']));
});

test('SIGTERM ends an idle service whose Redis was stopped first', async (context) => {
  const stack = await startStack(context, { services: ['gateway', 'prd'] });
  await stack.redis.process.stop('SIGKILL');
  const statuses = await Promise.all(stack.processes.map(({ started }) => started.stop('SIGTERM')));
  expect(statuses).toEqual([0, 0]);
});
