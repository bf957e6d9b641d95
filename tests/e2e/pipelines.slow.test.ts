import { assign, complete, crew, HELLO, ROOT, TestStack, write } from '@crewline/testing';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';

const config = readFileSync(join(ROOT, 'examples/extra-phase/crewline.yaml'), 'utf8').replace(
  'agents:\n',
  `agents:
  critic: { prompt: Find faults., tools: [read_file], model: critic }
  coder: { prompt: Indent with tabs., tools: [calculate] }
  tinkerer: { prompt: Tinker., tools: [write_file, test__turn, test__repeat] }
`,
).concat(`
  criticised:
    phases:
      - agent: coder
      - { agent: critic, report: critique.md, approval: true, repair: true }
  tinkered:
    phases: [{ agent: tinkerer }]
mcpServers:
  test: { command: node, args: [${JSON.stringify(join(ROOT, 'libs/tools/src/mcp/test-server.js'))}] }
`);

let stack;
beforeAll(async () => void (stack = await TestStack.start({ config })));
afterAll(() => stack?.stop());

const check = HELLO;
const greeter = [[write('hello.sh', 'echo hello\n'), complete()]];
const agentsOf = (job) => stack.model.callsFor(job.idea).map(({ agent }) => agent);

test('quick is one coder, whose claim still has to pass the check', async () => {
  const coder = [[write('hello.sh', 'echo bye\n'), complete()], ...greeter];
  const job = await stack.build(crew({ coder }), { pipeline: 'quick', check });
  expect(job).toMatchObject({
    status: 'succeeded',
    verification: { status: 'passed', checks: [{ source: 'user' }] },
  });
  expect(agentsOf(job)).toEqual(['coder', 'coder']);
  const [{ body, opening }] = stack.model.callsFor(job.idea);
  expect(opening.split(`<idea>\n${job.idea}`)).toHaveLength(2);
  expect(body.messages[0].content).toMatch(/^You are a coder[^]*Indent with tabs[^]*calculate/);

  const stubborn = crew({ coder: [[write('hello.sh', 'echo bye\n'), complete()]] });
  expect(await stack.build(stubborn, { pipeline: 'quick', check })).toMatchObject({
    status: 'failed',
    reason: { code: 'checks_failed' },
  });
});

test('a coder can ask the user only where no phase came before it', async () => {
  const ask = ['ask_user', { questions: [{ question: 'Say what?', default: 'bye' }] }];
  const job = await stack.build(crew({ coder: [[ask], ...greeter] }), {
    pipeline: 'quick',
    approval: 'required',
    check,
  });
  expect(job.input).toMatchObject({ type: 'questions', questions: [{ question: 'Say what?' }] });
  await stack.client.reply(job.id, { type: 'answer', answers: ['hello'] });
  expect(await stack.settled(job)).toMatchObject({ status: 'succeeded' });
  expect(stack.model.callsFor(job.idea)[1].news).toContain('Answer: hello');

  const planned = await stack.build(crew({ coder: [[ask], ...greeter] }));
  expect(stack.model.callsFor(planned.idea, 'coder')[1].news).toContain('no tool named "ask_user"');
});

test("in quick, a failure of the project's own tests goes back to the coder", async () => {
  const manifest = write('package.json', '{"scripts": {"test": "sh test.sh"}}');
  const script = crew({
    task1: [
      [manifest, write('test.sh', 'sh hello.sh | grep hello || { echo no greeter; exit 1; }'), complete()],
    ],
    task2: greeter,
  });
  const job = await stack.build(script, { pipeline: 'quick' });
  expect(job).toMatchObject({ status: 'succeeded', verification: { status: 'passed' } });
  expect(stack.model.callsFor(job.idea).at(-1).opening).toContain('no greeter');
});

test('reviewed writes the review, and the planner has its findings fixed before the checks', async () => {
  const script = crew({
    planner: [
      [assign(1, { requirements: ['FR-1'], check }), complete()],
      [assign(2), complete()],
    ],
    assistant: [
      [['read_file', { file_path: 'hello.sh' }]],
      [complete('1. hello.sh lacks a shebang.')],
      'No findings.',
    ],
    task2: [[write('hello.sh', '#!/bin/sh\necho hello\n'), complete()]],
  });
  const job = await stack.build(script, { pipeline: 'reviewed' });
  expect(job).toMatchObject({
    verification: { status: 'passed' },
    usageByAgent: { reviewer: { requests: 3 } },
  });
  expect(stack.model.callsFor(job.idea, 'assistant')[0].opening).toMatch(/FR-1[^]*task 1: hello.sh/);
  expect(stack.model.callsFor(job.idea, 'assistant')[1].news).toContain('echo hello');
  expect(stack.model.callsFor(job.idea, 'planner')[1].news).toContain('lacks a shebang');
  expect(await stack.text(job, 'reports/04_code_review.md')).toBe(
    '1. hello.sh lacks a shebang.\n\n## After repair 1\n\nNo findings.\n',
  );
  expect(await stack.text(job, 'code/hello.sh')).toMatch(/^#!/);

  const clear = await stack.build(crew({ assistant: ['**No findings.**'] }), { pipeline: 'reviewed' });
  expect(agentsOf(clear).findLast((agent) => agent !== 'tester')).toBe('assistant');
});

test('the example adds a phase whose file is committed, and whose hook can fail the job', async () => {
  const writer = crew({ task2: [[write('GUIDE.md', 'Run it.\n'), complete()]] });
  const job = await stack.build(writer, { pipeline: 'documented' });
  expect(job).toMatchObject({ status: 'succeeded', phases: ['clarifier', 'prd', 'planner', 'guide'] });
  expect(await stack.text(job, 'code/GUIDE.md')).toBe('Run it.\n');
  expect((await stack.build(crew(), { pipeline: 'documented' })).reason.code).toBe('hook_failed');
});

test("a job's agent gets only the MCP tools that it lists, and one that is not read-only asks first", async () => {
  const task1 = [[['test__repeat', { times: 3 }], ['test__turn', {}], write('a.txt', 'a')]];
  const job = await stack.build(crew({ task1 }), { pipeline: 'tinkered' });
  expect(job.input).toMatchObject({ type: 'confirmation', calls: [{ name: 'test__turn' }] });
  await stack.client.reply(job.id, { type: 'approve' });
  expect(await stack.settled(job)).toMatchObject({ status: 'succeeded', verification: { status: 'none' } });
  const { body, news } = stack.model.callsFor(job.idea)[1];
  expect(news).toMatch(/^xxx\nturned\n/);
  expect(body.messages[0].content).toMatch(/tools: write_file, task_complete, test__repeat, test__turn\.$/);
});

test('a quick follow-up passes the PRD on to the next one', async () => {
  const first = await stack.build(crew());
  const more = (name) =>
    crew({ coder: [[write(name, 'more'), complete()]], planner: [[assign(1), complete()]] });
  const second = await stack.build(more('b.txt'), { parent: first.id, pipeline: 'quick' });
  const third = await stack.build(more('c.txt'), { parent: second.id, pipeline: 'default' });
  expect(stack.model.callsFor(third.idea, 'prd')[0].opening).toContain('FR-1: It prints hello.');
});

test("only the findings that stand in the user's edit of a review are repaired", async () => {
  const script = crew({ critic: ['1. Too terse.\n2. Too rude.', 'No findings.'] });
  const job = await stack.build(script, { pipeline: 'criticised', approval: 'required', check });
  await stack.client.reply(job.id, { type: 'approve', document: '1. Too rude.\n2. Too slow.' });
  await stack.settled(job);
  const { opening } = stack.model.callsFor(job.idea, 'coder').find(({ task }) => task === 2);
  expect(opening).toContain('<findings>\n1. Too rude.\n2. Too slow.\n</findings>');
});

test('a reviewer is added by configuration alone, and a job keeps the definition that it started with', async () => {
  const script = crew({
    critic: ['1. Too terse.', '1. Far too terse.', 'No findings.'],
    task2: [[write('more.txt', 'More.\n'), complete()]],
  });
  const job = await stack.build(script, { pipeline: 'criticised', approval: 'required', check });
  expect(job.input).toMatchObject({ type: 'approval', document: '1. Too terse.' });

  writeFileSync(stack.env.CREWLINE_CONFIG, '');
  await Promise.all([stack.kill('gateway', 'SIGTERM'), stack.kill('assistant', 'SIGTERM')]);
  await Promise.all([stack.serve('gateway'), stack.serve('assistant')]);
  await stack.client.reply(job.id, { type: 'revise', feedback: 'Be harsher.' });
  await stack.settled(job);
  await stack.client.reply(job.id, { type: 'approve' });
  expect((await stack.settled(job)).input.document).toMatch(/After repair 1\s+No findings/);
  await stack.client.reply(job.id, { type: 'approve' });
  expect((await stack.settled(job)).status).toBe('succeeded');
  expect(agentsOf(job)).toEqual(['coder', 'critic', 'critic', 'coder', 'critic']);
  expect(stack.model.callsFor(job.idea, 'critic')[1].body.messages[0].content).toMatch(/^Find faults/);
  expect(await stack.text(job, 'reports/critique.md')).toBe(
    '1. Far too terse.\n\n## After repair 1\n\nNo findings.\n',
  );
  await expect(stack.post(script, { pipeline: 'criticised' })).rejects.toThrow(/default, quick, reviewed\./);
});
