import { assign, complete, crew, latch, run, TestStack, write } from '@crewline/testing';
import {
  acceptance,
  fiveFunctions,
  HEAD,
  IDS,
  manifest,
  project,
  source,
  tests,
  WRONG,
} from '@crewline/testing/five-functions';
import { afterAll, expect, test } from 'vitest';

const stack = await TestStack.start();
afterAll(() => stack.stop());

/** Retries with another script, and returns the ended job with the model calls that it made. */
async function retry(job, script, request = {}) {
  stack.model.play(job.idea, script);
  const before = stack.model.callsFor(job.idea).length;
  const next = await stack.settled(await stack.client.retry(job.id, request));
  const calls = stack.model.callsFor(job.idea).slice(before);
  return { ...next, calls, agents: [...new Set(calls.map(({ agent }) => agent))].sort() };
}
const idle = crew({ coder: [], planner: [] });
const refusal = (job, request?) => stack.client.retry(job.id, request).catch(({ problem }) => problem);

test.concurrent("a retry keeps the documents, the tester's tests and the budget, and is told what failed", async () => {
  const failed = await stack.build(
    fiveFunctions({
      coder: [
        [
          ...project(source(WRONG), tests({ names: ['add'] })),
          complete('Done.', { assumptions: ['Whole numbers'] }),
        ],
      ],
      tester: [[...acceptance(`// TESTERS-MARK\n${tests()}`), complete()]],
    }),
    { budget: { tokens: 777_777 } },
  );
  expect(failed.reason.code).toBe('checks_failed');

  const fix = ({ turn }) => (turn === 0 ? [run('cat *.js'), write('calc.js', source())] : [complete()]);
  const job = await retry(failed, crew({ planner: [[assign(1, { requirements: ['FR-5'] })]], coder: fix }), {
    feedback: 'mod is the remainder',
  });
  expect(job).toMatchObject({ parent: failed.id, idea: failed.idea, budget: { tokens: 777_777 } });
  expect(job.verification).toMatchObject({ status: 'passed', assumptions: ['Whole numbers'] });
  expect(job.verification.requirements.map(({ evidence }) => evidence[0].by)).toEqual(
    IDS.map(() => 'tester'),
  );
  expect(job.agents).toEqual(['coder', 'planner', 'tester']);
  expect(job.calls.find(({ agent }) => agent === 'planner').opening).toMatch(
    /FR-1: add[^]*FR-5 mod[^]*mod is the remainder/,
  );
  expect(JSON.stringify(job.calls.filter(({ agent }) => agent === 'coder'))).not.toContain('TESTERS-MARK');
  expect(await stack.text(job, 'reports/02_prd.md')).toBe(await stack.text(failed, 'reports/02_prd.md'));
  expect(await refusal(job)).toMatchObject({ status: 409, code: 'nothing_to_retry' });
});

test.concurrent('a corrected check costs no model call if the code was right, and a repair if not', async () => {
  const failed = await stack.build(crew(), { pipeline: 'quick', check: 'sh helo.sh' });
  const flags = ['--check', 'test "$(sh hello.sh)" = hello', '--json', '--out', 'retried'];
  const { status, stdout, stderr } = await stack.cli(['retry', failed.id, ...flags]);
  expect(status, stderr).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ parent: failed.id, usage: { requests: 0 } });

  const coder = [[write('hello.sh', 'echo hi\n'), complete()]];
  const job = await retry(failed, crew({ coder }), { check: 'test "$(sh hello.sh)" = hi' });
  expect([job.verification.status, job.calls.length]).toEqual(['passed', 1]);
  expect(job.calls[0].opening).toContain("Failed: the user's check");
});

test.concurrent("a retry has the first baseline, and its patch applies to the user's code", async () => {
  const old = `${HEAD}test('twice doubles', () => assert.strictEqual(calc.twice(4), 8));\n`;
  const files = {
    'package.json': manifest(),
    'calc.js': 'exports.twice = (a) => a * 2;\n',
    'old.test.js': old,
  };
  const withTwice = (factor) => `${source()}module.exports.twice = (a) => a * ${factor};\n`;
  const coder = [[write('calc.js', withTwice(3)), write('calc.test.js', tests()), complete()]];
  const failed = await stack.build(fiveFunctions({ coder }), { pipeline: 'quick', files });

  const lazy = await retry(failed, idle);
  expect(lazy.verification).toMatchObject({ status: 'failed', regressions: ['old.test.js > twice doubles'] });
  expect(lazy.baseline.suites).toEqual(failed.baseline.suites);
  const honest = await retry(lazy, crew({ coder: [[write('calc.js', withTwice(2)), complete()]] }));
  expect(honest.verification.status).toBe('passed');
  expect(await stack.text(honest, 'changes.patch')).toMatch(
    /^-exports.twice = \(a\) => a \* 2;[^]*calc.test.js/m,
  );
});

test.concurrent('a retry does not launder a failing test that it deletes, or a gap that it leaves', async () => {
  const failed = await stack.build(
    fiveFunctions({ coder: [[...project(source(WRONG), tests()), complete()]] }),
    {
      pipeline: 'quick',
    },
  );
  const deleting = await retry(
    failed,
    crew({ coder: [[write('calc.test.js', tests({ names: ['add'] })), complete()]] }),
  );
  expect(deleting.verification.summary).toMatch(/^Built but not verified.*without permission.*FR-5 mod/);

  const coder = [[...project(source(), tests()), complete('Done.', { gaps: ['pow is missing'] })]];
  const partial = await stack.build(fiveFunctions({ coder }), { pipeline: 'quick' });
  const lazy = await retry(partial, idle);
  expect(lazy.verification).toMatchObject({ status: 'none', gaps: ['pow is missing'] });
  expect(lazy.calls[0].opening).toContain('- pow is missing');
  const readme = [
    [write('notes.test.js', `${HEAD}test('add again', () => assert.equal(calc.add(1, 1), 2));`), complete()],
  ];
  const followUp = await stack.build(crew({ coder: readme }), { parent: partial.id });
  expect(followUp.verification.gaps).toContain('pow is missing');
});

test.concurrent('from a phase, the phases before it are kept and the code is not', async () => {
  const first = await stack.build(crew());
  const prd = [[complete('## Requirements\n- FR-1: It prints hi.')]];
  const planner = [[assign(1, { requirements: ['FR-1'], check: 'test "$(sh hi.sh)" = hi' })]];
  const coder = [[write('hi.sh', 'echo hi\n'), complete()]];
  const job = await retry(first, crew({ prd, planner, coder }), { fromPhase: 'prd', feedback: 'Say hi' });
  expect([job.verification.status, job.agents]).toEqual(['passed', ['coder', 'planner', 'prd', 'tester']]);
  expect(job.calls[0].opening).toMatch(/It greets[^]*Say hi/);
  expect((await stack.paths(job)).filter((path) => path.endsWith('.sh'))).toEqual(['code/hi.sh']);
  expect(await refusal(first, { fromPhase: 'nope' })).toMatchObject({
    status: 400,
    detail: expect.stringContaining('prd'),
  });
});

test.concurrent('a job that was cancelled in a phase goes on from that phase, and a running one is refused', async () => {
  const reached = latch();
  const running = await stack.post(crew({ prd: () => (reached.open(), new Promise(() => {})) }));
  await reached;
  expect(await refusal(running)).toMatchObject({ status: 409, code: 'job_not_finished' });
  await stack.client.cancel(running.id);
  expect(await refusal(running, { fromPhase: 'planner' })).toMatchObject({
    status: 409,
    code: 'nothing_to_retry',
  });
  const job = await retry(running, crew());
  expect([job.verification.status, job.agents]).toEqual(['passed', ['coder', 'planner', 'prd', 'tester']]);
});
