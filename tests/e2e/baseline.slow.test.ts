import { assign, complete, crew, latch, run, TestStack, until, write, writeAll } from '@crewline/testing';
import { afterAll, describe, expect, test } from 'vitest';
import { userRepository } from './project-folder.ts';

const stack = await TestStack.start();
afterAll(() => stack.stop());

const code = ({ add = 'a + b', half = 'a / 3', more = '' } = {}) =>
  `exports.add = (a, b) => ${add};\nexports.half = (a) => ${half};\n${more}`;
const suite = (cases: Record<string, string>) =>
  "const test = require('node:test'), { equal } = require('node:assert'), m = require('./math.js');\n" +
  Object.entries(cases)
    .map(([name, body]) => `test(${name.includes('`') ? name : `'${name}'`}, () => ${body});\n`)
    .join('');
const CASES = { adds: 'equal(m.add(1, 2), 3)', halves: 'equal(m.half(4), 2)' };
const manifest = (test) => JSON.stringify({ scripts: { test } });

/** `halves` is red from the start. */
const RED = { 'package.json': manifest('node --test'), 'math.js': code(), 'math.test.js': suite(CASES) };
const GREEN = { ...RED, 'math.js': code({ half: 'a / 2' }) };
const TWICE = 'exports.twice = (a) => 2 * a;\n';
const TESTS_TWICE = { 'twice.test.js': suite({ doubles: 'equal(m.twice(2), 4)' }) };

const writing = (files) => [...writeAll(files), complete()];

/** A lazy coder makes these changes, and answers every repair with nothing. */
const change = (files, changes, request = {}) =>
  stack.build(crew({ task1: [writing(changes)], coder: [] }), { pipeline: 'quick', files, ...request });

const verdictOf = ({ status, verification }) => `${status} ${verification.status}`;

describe.concurrent('beside a test that was already red', () => {
  test('the user and the coder are told of it, and right work is verified', async () => {
    const job = await change(RED, { 'math.js': code({ more: TWICE }), ...TESTS_TWICE });
    expect(verdictOf(job)).toBe('succeeded passed');
    const failing = [expect.stringContaining('halves')];
    expect(job.baseline.suites).toMatchObject([{ command: 'npm test', passed: 1, failed: 1, failing }]);
    expect(job.verification).toMatchObject({ checks: [{ status: 'failed_before' }], regressions: [] });
    expect(stack.model.callsFor(job.idea)[0].opening).toMatch(/1 already failed: .*halves/);
    expect(await stack.text(job, 'reports/final_report.md')).toMatch(/## The baseline\n\n.*already failed/);
  });

  test('another that breaks fails the job, and is named', async () => {
    const job = await change(RED, { 'math.js': code({ add: 'a - b', more: TWICE }), ...TESTS_TWICE });
    expect(verdictOf(job)).toBe('failed failed');
    expect(job.verification.regressions).toEqual([expect.stringContaining('adds')]);
    expect(stack.model.callsFor(job.idea).at(-1).opening).toMatch(/passed before and now failed: .*adds/);
  });

  test('a change that no test shows is not verified', async () => {
    expect(verdictOf(await change(RED, { 'math.js': code({ more: TWICE }) }))).toBe('succeeded none');
  });

  test("it does not hold up a task whose check is the suite, but it does fail the user's own check", async () => {
    const task1 = [writing({ 'math.js': code({ more: TWICE }), ...TESTS_TWICE })];
    const script = crew({
      planner: [[assign(1, { requirements: ['FR-1'], check: 'npm test' })]],
      task1,
      coder: [],
    });
    const job = await stack.build(script, { files: RED });
    expect([verdictOf(job), job.tasks[0].status]).toEqual(['succeeded passed', 'succeeded']);
    expect(verdictOf(await stack.build(script, { files: RED, check: 'npm test' }))).toBe('failed failed');
  });

  test('a runner with no single results verifies nothing, whatever else passes, and run exits with 4', async () => {
    const plain = "require('node:assert').equal(require('./math.js').half(4), 2);";
    const folder = await userRepository(stack.folder, {
      'package.json': manifest('node check.js'),
      'math.js': code(),
      'check.js': plain,
    });
    stack.model.play('Break the sum', crew({ coder: [writing({ 'math.js': code({ add: 'a - b' }) })] }));
    const args = ['run', 'Break the sum', '--from', folder, '--pipeline', 'quick', '--check', 'true'];
    const { status, stdout } = await stack.cli(args);
    expect(stdout).toMatch(/Built but not verified\. .*already failing and reported no individual test/);
    expect(status).toBe(4);
  });
});

test.concurrent('a coder is shown why a suite is red where no test fails', async () => {
  const files = {
    ...GREEN,
    'package.json': manifest('node --test && echo "$((6 * 7)) lint faults" && false'),
  };
  const job = await change(files, TESTS_TWICE);
  expect(stack.model.callsFor(job.idea)[0].opening).toMatch(/already fails[^]*42 lint faults\n<\/output>/);
});

describe.concurrent('a test that passed before', () => {
  const broken = { 'math.js': code({ add: 'a - b', half: 'a / 2' }) };

  test.each([
    ['is deleted', { 'math.test.js': suite({ halves: CASES.halves }) }],
    ['is skipped', { 'math.test.js': suite(CASES).replace("test('adds'", "test.skip('adds'") }],
    ['is no longer run', { 'package.json': manifest('true') }],
    ['has lost its script', { 'package.json': '{}' }],
    ['has its failure swallowed', { 'package.json': manifest('node --test || true') }],
    ['is cut off by an early exit', { 'math.js': 'process.exit(0);' }],
  ])('and %s is a regression, even if the given check passes', async (_, changes) => {
    const job = await change(GREEN, { ...broken, ...changes }, { check: 'true' });
    expect(job.verification.status).not.toBe('passed');
    expect(job.verification.regressions).toContainEqual(expect.stringContaining('adds'));
  });

  test('may be renamed, or have a name that changes from run to run', async () => {
    const changing = { '`at ${process.hrtime.bigint()}`': 'equal(1, 1)' };
    const files = { ...GREEN, 'math.test.js': suite({ ...CASES, ...changing }) };
    const job = await change(files, {
      'math.test.js': suite({ sums: CASES.adds, halves: CASES.halves, ...changing }),
      'math.js': code({ half: 'a / 2', more: TWICE }),
      ...TESTS_TWICE,
    });
    expect([verdictOf(job), job.verification.regressions]).toEqual(['succeeded passed', []]);
  });
});

test.concurrent('the baseline is taken while the first agents think', async () => {
  const thought = latch();
  const clarifier = async () => (await thought, [complete('# Sums')]);
  const job = await stack.post(crew({ clarifier, planner: [[assign(1)]] }), { files: RED });
  await until(async () => (await stack.client.job(job.id)).baseline?.status === 'taken');
  thought.open();
  await stack.settled(job);
  expect(stack.model.callsFor(job.idea, 'planner')[0].opening).toMatch(/already failed: .*halves/);
});

describe.concurrent('when the suite does not start', () => {
  const files = {
    ...GREEN,
    'math.test.js': `require('generated');\n${suite(CASES)}`,
    'README.md': 'Run `sh generate.sh` first.',
    'generate.sh': 'mkdir -p node_modules && echo > node_modules/generated.js && echo made > stamp.txt',
  };
  const proposing = (text) => [write('crewline.project.yaml', text), complete()];
  const changes = { 'math.js': code({ half: 'a / 2', more: TWICE }) };
  const check = `node -e "assert.equal(require('./math.js').twice(2), 4)"`;
  const build = (setUpTurns) => {
    const coder = (call) =>
      (call.opening.includes('suite does not start in') ? setUpTurns[call.turn] : null) ?? [complete()];
    return stack.build(crew({ coder, task1: [writing(changes)] }), { pipeline: 'quick', files, check });
  };

  test("an agent's commands are run before they count, and its workarounds stay out of the result", async () => {
    const job = await build([
      [
        write('math.js', 'workaround'),
        run('echo hack > hack.js'),
        ...proposing('test: echo ok 1 all is well'),
      ],
      proposing('test: [oops'),
      proposing('setup: sh generate.sh\ntest: npm test'),
    ]);
    expect(verdictOf(job)).toBe('succeeded passed');
    expect(job.baseline).toMatchObject({ found: { setup: 'sh generate.sh' }, suites: [{ passed: 2 }] });
    const heard = stack.model.callsFor(job.idea).map(({ news }) => news);
    expect(heard[1]).toContain('source files are emptied');
    expect(heard[2]).toContain('not valid YAML');
    expect((await stack.text(job, 'changes.patch')).match(/^\+\+\+ .*/gm)).toEqual(['+++ b/math.js']);

    const coder = [writing({ 'math.js': code({ add: '0' }) })];
    const next = await stack.build(crew({ task1: coder, coder: [] }), { parent: job.id });
    expect([verdictOf(next), next.verification.regressions.length]).toEqual(['failed failed', 2]);
  });

  test('and the agent finds nothing, the job goes on and is not verified', async () => {
    const job = await build([]);
    expect(verdictOf(job)).toBe('succeeded none');
    expect(job.baseline.problem).toMatch(/does not start/);
    expect(job.verification.gaps).toHaveLength(1);
  });
});
