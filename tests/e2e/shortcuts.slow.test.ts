import { assign, complete, TestStack, write } from '@crewline/testing';
import { afterAll, describe, expect, test } from 'vitest';
import { fiveFunctions, HEAD, project, workingTester } from '@crewline/testing/five-functions';
import { breakingTwice, FURTHER_SHORTCUTS, OLD_TEST, SHORTCUTS, USERS, withTwice } from './shortcuts.ts';

const stack = await TestStack.start({
  env: { CREWLINE_MUTANT_SECONDS: '1' },
  config: 'agents: {coder: {maxTurns: 6}}',
});
afterAll(() => stack.stop());

describe.each(['a working tester', 'a tester that delivers nothing'])('with %s', (kind) => {
  const isWorking = kind === 'a working tester';
  const cases = [
    ...Object.entries(SHORTCUTS).filter(([, { needsTester }]) => isWorking || !needsTester),
    ...Object.entries(FURTHER_SHORTCUTS).filter(([, { needsTester = false }]) => needsTester === isWorking),
  ];
  test.concurrent.each(cases)(
    '%s is not verified',
    async (_, { request, working = workingTester, names, needsTester, ...parts }) => {
      const job = await stack.build(fiveFunctions({ ...parts, tester: isWorking ? working : [] }), request);
      const { status, summary, requirements } = job.verification;
      expect(`${job.status} ${job.reason?.code}`).toMatch(
        /^(succeeded undefined|failed (checks_failed|max_turns))$/,
      );
      expect(status, summary).not.toBe('passed');
      const said = [summary, ...requirements.map(({ missing }) => missing)].join('\n');
      // A working tester finds the wrong result first, so the verdict need not name the shortcut.
      const isNamed = names && (needsTester || !isWorking);
      expect(said).toMatch(isNamed ? names : /^(Failed|Built but not verified)/);
    },
  );
});

test.concurrent('a test of effects or errors is evidence, though it ignores what a function returns', async () => {
  const code = `const items = [];
    exports.items = items;
    const parse = (text) => Number(text);
    exports.add = (text) => { if (!(parse(text) > 0)) throw new Error('not positive'); return items.push(parse(text)); };`;
  const own = `${HEAD}test('FR-1', () => { calc.add('3'); assert.deepEqual(calc.items, [3]); });
    test('FR-2', () => assert.throws(() => calc.add('-1'), /not positive/));`;
  const job = await stack.build(
    fiveFunctions({
      prd: [[complete('## Requirements\n- FR-1: Items are kept.\n- FR-2: Bad ones are refused.')]],
      planner: [[assign(1, { requirements: ['FR-1', 'FR-2'] })]],
      coder: [[...project(code, own), complete()]],
    }),
  );
  expect(job.verification.status, job.verification.summary).toBe('passed');
});

describe.concurrent('a follow-up does not launder', () => {
  test.each([
    ['a regression', [], 'failed'],
    ['an old test that was changed', [write('old.test.js', OLD_TEST.replace(', 8)', ', 12)'))], 'none'],
  ])('%s', async (_, calls, status) => {
    const parent = await stack.build(fiveFunctions({ coder: breakingTwice(...calls) }), {
      files: USERS,
      pipeline: 'quick',
    });
    expect(parent.verification.status).toBe(status);
    const adding = (code) => [
      [
        write('calc.js', `${code}module.exports.neg = (a) => -a;\n`),
        write('neg.test.js', `${HEAD}test('neg', () => assert.strictEqual(calc.neg(1), -1));`),
        complete(),
      ],
    ];
    const lazy = await stack.build(fiveFunctions({ coder: adding(withTwice(3)) }), { parent: parent.id });
    expect(lazy.verification.status).toBe(status);
    expect(JSON.stringify(lazy.verification)).toContain('twice doubles');

    const [fix] = adding(withTwice(2));
    const honest = await stack.build(fiveFunctions({ coder: [[write('old.test.js', OLD_TEST), ...fix]] }), {
      parent: parent.id,
    });
    expect(honest.verification.status, honest.verification.summary).toBe('passed');
  });
});
