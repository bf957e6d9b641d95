import { estimateTokens } from '@crewline/contracts';
import {
  assign,
  complete,
  crew,
  HELLO,
  latch,
  run,
  TEST_KEY,
  TestStack,
  until,
  write,
} from '@crewline/testing';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';

const stack = await TestStack.start({
  config: `
agents:
  coder: { maxTurns: 8 }
pipelines:
  hooked:
    phases:
      - name: plan
        agent: planner
        prompt: 'Plan: {user_input}'
        hooks:
          before: ['echo "$CREWLINE_PHASE" > before.txt']
          after: ['sh hello.sh > after.txt']
`,
});
afterAll(() => stack.stop());

const hello = write('hello.sh', 'echo hello');
const quickly = (coder) => stack.build(crew({ coder }), { pipeline: 'quick', check: HELLO });
const heard = (job, agent, turn) => stack.model.callsFor(job.idea, agent)[turn].news;

describe.concurrent('an agent', () => {
  test('sees the idea word for word, whatever it holds', async () => {
    const idea = '計算機 {user_input} {previous_output} $1 $& `rm -rf` "q" \'s\' \\n ```\n\u{1F9EE} مرحبا';
    const job = await stack.build(crew(), { idea });
    expect(job).toMatchObject({ idea, status: 'succeeded' });
    const agents = stack.model.callsFor(idea).map(({ agent }) => agent);
    expect(agents.toSorted()).toEqual(['clarifier', 'coder', 'planner', 'planner', 'prd', 'tester']);
    expect(await stack.text(job, 'message_bus_log.md')).toContain(`\`\`\`\`text\n${idea}\n\`\`\`\`\n`);
  });

  test("is told of exactly the tools that it has, and the coder's fit in 1,500 tokens", async () => {
    const job = await stack.build(crew());
    for (const { body } of stack.model.callsFor(job.idea)) {
      const names = body.tools.map((tool) => tool.function.name);
      expect(body.messages[0].content).toContain(`Your only tools: ${names.join(', ')}.`);
    }
    const { body } = stack.model.callsFor(job.idea, 'coder')[0];
    expect(estimateTokens(JSON.stringify([body.messages[0], body.tools]))).toBeLessThan(1_500);
  });

  test('hears what to do instead of an unknown tool, bad arguments or a path that leaves', async () => {
    const mistakes = [
      ['make_file', {}],
      ['write_file', { file_path: 'a' }],
      write('../out.txt', 'x'),
      complete(),
    ];
    const job = await quickly([mistakes, [hello, complete()]]);
    expect(job.status).toBe('succeeded');
    const news = heard(job, 'coder', 1);
    expect(news).toMatch(/no tool named "make_file". Use one of: read_file\(file_path, offset\?/);
    expect(news).toContain('content: is missing). Call it again as write_file(file_path, content).');
    expect(news).toContain('../out.txt leads outside the workspace');
    expect(news).toContain('Not complete: make_file failed in this turn');
    expect(await stack.paths(job)).not.toContain('code/out.txt');
  });

  test("runs a turn's commands in order, in a sandbox with no key", async () => {
    const job = await quickly([[hello, run('sh hello.sh; env; ls -a; id -u')]]);
    const news = heard(job, 'coder', 1);
    expect(news).toMatch(/^hello$/m);
    expect(news).not.toMatch(new RegExp(`${TEST_KEY}|REDIS_URL|^0$`, 'm'));
  });

  test('that reaches its turn limit fails by name, and its work is not passed on', async () => {
    const job = await stack.build(crew({ coder: ({ turn }) => [write(`file${turn}.txt`, 'x')] }));
    expect(job).toMatchObject({
      status: 'failed',
      reason: { code: 'max_turns' },
      tasks: [{ status: 'failed', commit: null }],
    });
    expect(stack.model.callsFor(job.idea, 'coder')).toHaveLength(8);
    expect(heard(job, 'planner', 1)).toContain('Task 1 failed. coder did not finish in 8 turns.');
  });

  test('that repeats itself is nudged once, then stopped', async () => {
    const job = await stack.build(crew({ coder: () => [['list_directory', {}]] }));
    expect(job).toMatchObject({ status: 'failed', reason: { code: 'no_progress' } });
    const nudged = stack.model
      .callsFor(job.idea, 'coder')
      .map(({ news }) => news.includes('Do something different'));
    expect(nudged).toEqual([false, false, false, true, false]);
  });
});

describe.concurrent('the user', () => {
  const questions = [
    { question: 'Which language?', default: 'Python' },
    { question: 'Colour?', default: 'Blue' },
  ];
  const asking = crew({ clarifier: [[['ask_user', { questions }]], 'A specification in plain text.'] });

  test('answers questions, and an empty answer takes the default', async () => {
    const job = await stack.build(asking, { approval: 'required' });
    expect(job.input).toMatchObject({ type: 'questions', questions });
    await stack.client.reply(job.id, { type: 'answer', answers: ['Go', ''] });

    expect((await stack.settled(job)).input).toMatchObject({
      type: 'approval',
      document: 'A specification in plain text.',
    });
    expect(heard(job, 'clarifier', 1)).toBe('Which language?\nAnswer: Go\n\nColour?\nAnswer: Blue (assumed)');
    const stale = stack.client.reply(job.id, { inputId: job.input.id, type: 'approve' });
    await expect(stale).rejects.toMatchObject({ problem: { status: 409, code: 'stale_input' } });
    expect((await stack.client.reply(job.id, { type: 'deny' })).status).toBe('cancelled');
  });

  test('is asked nothing when approval is automatic', async () => {
    const job = await stack.build(asking);
    expect(job.status).toBe('succeeded');
    expect(heard(job, 'clarifier', 1)).toContain('Answer: Python');
  });

  test('may revise more often than the turn limit', async () => {
    let job = await stack.build(crew({ clarifier: ({ turn }) => [complete(`Version ${turn}`)] }), {
      approval: 'required',
    });
    for (let round = 1; round <= 10; round++) {
      job = await stack.settled(
        await stack.client.reply(job.id, { type: 'revise', feedback: `Change ${round}` }),
      );
    }
    expect(job.input.document).toBe('Version 10');
    await stack.client.reply(job.id, { type: 'approve' });
    expect((await stack.settled(job)).status).toBe('succeeded');
    expect(await stack.text(job, 'reports/01_specification.md')).toBe('Version 10\n');
  });

  test('steers live runs, even one in its last turn, and later ones', async () => {
    const [reached, released] = [latch(), latch()];
    const job = await stack.post(
      crew({
        planner: [[assign(1, { requirements: ['FR-1'], check: HELLO }), assign(2)]],
        task1: async ({ turn }) => (turn === 0 && (reached.open(), await released), [hello, complete()]),
      }),
    );
    await reached;
    await stack.client.steer(job.id, 'Use tabs');
    released.open();

    expect((await stack.settled(job)).status).toBe('succeeded');
    const told = stack.model.callsFor(job.idea).filter(({ news }) => news.includes('Use tabs'));
    // The tester runs beside the others, so its place among them varies.
    const others = told.filter(({ agent }) => agent !== 'tester');
    expect(told.length - others.length).toBe(1);
    expect(others.map(({ agent, task, turn }) => [agent, task, turn])).toEqual([
      ['coder', 1, 1],
      ['coder', 2, 0],
      ['planner', null, 1],
    ]);
    expect(await stack.log(job)).toContainEqual(
      expect.objectContaining({ sender: 'user', type: 'feedback', content: 'Use tabs' }),
    );
  });

  test('pauses and resumes during a model call without paying for it twice', async () => {
    const [reached, released] = [latch(), latch()];
    const job = await stack.post(
      crew({ prd: async () => (reached.open(), await released, '- FR-1: It greets.') }),
    );
    await reached;
    for (const move of ['pause', 'resume', 'pause']) await stack.client[move](job.id);
    released.open();
    const paused = await until(async () => {
      const latest = await stack.client.job(job.id);
      return latest.phase === 'planner' && latest;
    });
    expect(paused).toMatchObject({
      status: 'paused',
      reason: { code: 'interrupted' },
      usage: { requests: 2 },
    });

    await stack.client.resume(job.id);
    expect((await stack.settled(job)).status).toBe('succeeded');
    expect(stack.model.callsFor(job.idea)).toHaveLength(6);
  });

  test('cancels, which ends the model call and the command in flight and gives each call a result', async () => {
    const job = await stack.post(
      crew({
        planner: [[assign(1, { depends_on: [] }), assign(2, { depends_on: [] })]],
        task1: [[run('touch started; sleep 600')]],
        task2: ({ closed }) => closed.then(() => 'Too late.'),
      }),
    );
    const scratch = join(stack.dataFolder, 'jobs', job.id, 'scratch');
    await until(() => existsSync(join(scratch, 'task-1/started')));
    const call = await until(() => stack.model.callsFor(job.idea, 'coder').find(({ task }) => task === 2));

    const cancelled = await stack.client.cancel(job.id);
    expect(cancelled).toMatchObject({
      status: 'cancelled',
      tasks: [{ status: 'cancelled' }, { status: 'cancelled' }],
    });
    await call.closed;
    await until(() => !existsSync(scratch));
    const log = await stack.log(job);
    expect(log.filter(({ type }) => type === 'tool_result')).toHaveLength(3);
    expect(log.at(-1).content).toBe('Cancelled.');
    expect(await stack.text(job, 'reports/final_report.md')).toContain('**Cancelled.**');
  });
});

describe.concurrent("a phase's hooks", () => {
  test('run before and after it, and what they change is committed', async () => {
    const job = await stack.build(crew(), { pipeline: 'hooked' });
    expect(job).toMatchObject({ status: 'succeeded', phases: ['plan'] });
    expect(await stack.text(job, 'code/before.txt')).toBe('plan\n');
    expect(await stack.text(job, 'code/after.txt')).toBe('hello\n');
  });

  test('fail the job by name', async () => {
    const job = await stack.build(crew({ planner: ['Nothing to do.'] }), { pipeline: 'hooked' });
    expect(job).toMatchObject({
      status: 'failed',
      reason: { code: 'hook_failed', message: expect.stringContaining('sh hello.sh') },
    });
  });
});
