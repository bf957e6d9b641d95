// Whole jobs with a model that answers in the shapes that SmolLM3-3B showed.
import { assign, complete, crew, HELLO, TestStack } from '@crewline/testing';
import { randomUUID } from 'node:crypto';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';

const [plain, usual] = await Promise.all([
  TestStack.start({ env: { CREWLINE_TOOL_CALLS: 'plain' } }),
  TestStack.start(),
]);
afterAll(() => Promise.all([plain.stop(), usual.stop()]));

const idea = () => `Write double.py (${randomUUID()}): python3 double.py 21 prints 42`;
const script = (expression) => `import sys\n\nprint(${expression})\n`;
const RIGHT = script('int(sys.argv[1]) * 2');
const WORDY = script('"Twice that is", int(sys.argv[1]) * 2');
const inBlock = (code) =>
  `Here's the code:\n\n\`\`\`python\n${code}\`\`\`\n\nRun it:\n\`\`\`bash\npython3 double.py 21\n\`\`\``;
const example = (argument, prints, fails = false) => ({
  command: `python3 double.py ${argument}`,
  prints,
  fails,
  requirement: 'FR-1',
});

/** It gives these versions in turn, and then keeps to the last. */
function smallModel(versions, examples = [example(21, '42'), example(5, '10')]) {
  let asked = 0;
  return ({ agent, body, opening }) => {
    if (body.response_format) return JSON.stringify({ examples });
    if (agent === 'clarifier') return '# Doubler\n## Features\n* Doubles a number.';
    if (agent === 'prd') return '- FR-1: It doubles its argument.';
    if (body.messages[0].content.startsWith('Name the files'))
      return opening.includes('lib.py') ? 'lib.py' : '';
    return inBlock(versions[Math.min(asked++, versions.length - 1)]);
  };
}
const build = (model, request = {}) => plain.build(model, { idea: idea(), pipeline: 'quick', ...request });

describe.concurrent('in plain replies', () => {
  test.for(['quick', 'default'])(
    'a right first try is verified in %s, and no request names a tool',
    async (pipeline) => {
      const job = await build(smallModel([RIGHT]), { pipeline });
      expect(job).toMatchObject({ verification: { status: 'passed' }, howToRun: ['python3 double.py 21'] });
      expect(await plain.text(job, 'code/double.py')).toBe(RIGHT);
      expect(await plain.text(job, 'code/README.md')).toContain('```sh\npython3 double.py 21\n```');
      const requests = JSON.stringify(plain.model.callsFor(job.idea).map(({ body }) => body));
      expect(requests).not.toMatch(/"tools"|task_complete|ask_user|add_check|<idea>/);
    },
  );

  test("code that fails the user's example is corrected, then written afresh", async () => {
    const job = await build(smallModel([WORDY, WORDY, RIGHT]));
    expect(job.verification.status).toBe('passed');
    const [, , correction, fresh] = plain.model.callsFor(job.idea);
    expect(correction.news).toMatch(/printed:\nTwice that is 42\nIt must print exactly: 42/);
    expect(fresh.turn).toBe(0);
  });

  test("a wrong guess of the model's changes no code, and is a gap", async () => {
    const job = await build(smallModel([RIGHT, WORDY], [example(21, '42'), example(5, '11')]));
    expect(job).toMatchObject({
      status: 'succeeded',
      verification: { status: 'none' },
      usage: { requests: 2 },
    });
    expect(job.verification.gaps.join()).toMatch(/expected "11".*printed "10"/);
  });

  test('the best try is kept when later ones are worse', async () => {
    const job = await build(
      smallModel([RIGHT, script('1 +')], [example(21, '42'), example('x', 'Error', true)]),
    );
    expect(await plain.text(job, 'code/double.py')).toBe(RIGHT);
    expect(job.verification).toMatchObject({
      status: 'none',
      gaps: [expect.stringContaining('an error message')],
    });
  });

  test("code that never passes the user's example fails", async () => {
    expect(await build(smallModel([WORDY]))).toMatchObject({
      status: 'failed',
      reason: { code: 'checks_failed' },
    });
  });

  test('with no examples, nothing is verified; with no code, the job fails', async () => {
    // With no example the run command has no argument, so the program must answer with its usage.
    const withUsage = RIGHT.replace(
      'print',
      'if len(sys.argv) < 2:\n    sys.exit("Usage: double.py NUMBER")\nprint',
    );
    expect(await build(smallModel([withUsage], []))).toMatchObject({
      status: 'succeeded',
      verification: { status: 'none' },
    });
    expect(await build(() => 'I have created the script.')).toMatchObject({
      status: 'failed',
      reason: { code: 'no_output' },
    });
  });

  test("the user's check goes back to the coder with the file", async () => {
    const check = 'test "$(python3 double.py -1)" = -2';
    const job = await build(smallModel([script('abs(int(sys.argv[1])) * 2'), RIGHT]), { check });
    expect(job.verification.status).toBe('passed');
    expect(plain.model.callsFor(job.idea).at(-1).opening).toMatch(/abs\(int[^]*Not done yet/);
  });

  test("no file of the user's is replaced by a guess or by a part of it", async () => {
    const lib = Array.from({ length: 20 }, (_, index) => `VALUE_${index} = ${index}\n`).join('');
    const file = (path, code) => `${path}\n\`\`\`python\n${code}\`\`\`\n`;
    const replies = [
      file('src/lib.py', 'X = 1\n'),
      file('src/lib.py', 'VALUE_0 = 5\n'),
      file('double.py', RIGHT) + file('src/new.py', 'Y = 2\n'),
    ];
    const small = smallModel([]);
    const coder = (call) => {
      if (call.body.messages[0].content.startsWith('Name the files')) return 'double.py';
      return call.body.response_format ? small(call) : replies.shift();
    };
    const job = await build(coder, { files: { 'double.py': WORDY, 'src/lib.py': lib } });
    expect([job.verification.status, job.usage.requests]).toEqual(['passed', 5]);
    expect(await Promise.all(['lib', 'new'].map((name) => plain.text(job, `code/src/${name}.py`)))).toEqual([
      lib,
      'Y = 2\n',
    ]);
  });

  test('existing code is shown before it is replaced', async () => {
    const job = await build(smallModel([RIGHT]), { files: { 'double.py': WORDY, 'lib.py': 'KEPT = 1\n' } });
    expect([job.reason, job.verification.status]).toEqual([null, 'passed']);
    expect(plain.model.callsFor(job.idea)[1].opening).toMatch(/Twice that is[^]*KEPT = 1/);
  });
});

test('a model that rambles after its calls is learned to need plain replies, and its job goes on', async () => {
  const stack = await TestStack.start({ services: ['gateway', 'coder', 'tool-executor'] });
  onTestFinished(() => stack.stop());
  const rambling =
    '\n<tool_call>\n{"name": "list_directory", "arguments": {}}\n</tool_call>\n\ntask_complete: It has been created.';
  const small = smallModel([RIGHT]);
  const job = await stack.build((call) => (call.body.tools ? rambling : small(call)), {
    idea: idea(),
    pipeline: 'quick',
  });
  expect(job).toMatchObject({ verification: { status: 'passed' }, usage: { requests: 4 } });
  expect(
    (await stack.log(job)).filter(({ content }) => content.includes('asked for plain replies')),
  ).toHaveLength(1);
});

describe.concurrent('with tools', () => {
  test('a program that is only in a code block is written', async () => {
    const coder = ({ turn }) => (turn === 0 ? inBlock(RIGHT) : 'It is done.');
    const job = await usual.build(coder, {
      idea: idea(),
      pipeline: 'quick',
      check: 'test "$(python3 double.py 2)" = 4',
    });
    expect(job.verification.status).toBe('passed');
  });

  test('a PRD in the text wins over a remark in the result, and a task without a name is assigned', async () => {
    const prd = [
      {
        text: '## Requirements\n- FR-1: It prints hello.',
        calls: [complete('hello.sh created successfully')],
      },
    ];
    const [, task] = assign(1, { requirements: ['FR-1'], check: HELLO, replaces: 0 });
    const planner = [
      `Here's the task:\n\n\`\`\`json\n${JSON.stringify(task, null, 2)}\n\`\`\`\n\nThen I will end.`,
    ];
    const job = await usual.build(crew({ prd, planner }));
    expect(job.verification).toMatchObject({ status: 'passed', requirements: [{ id: 'FR-1' }] });
    expect(usual.model.callsFor(job.idea, 'prd')).toHaveLength(1);
  });

  test('ask_user is offered only where someone can answer', async () => {
    const jobs = await Promise.all(['auto', 'required'].map((approval) => usual.build(crew(), { approval })));
    const offers = jobs.map(({ idea: text }) =>
      JSON.stringify(usual.model.callsFor(text, 'clarifier')[0].body.tools),
    );
    expect(offers.map((tools) => tools.includes('ask_user'))).toEqual([false, true]);
  });
});
