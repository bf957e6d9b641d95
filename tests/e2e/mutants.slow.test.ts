import { complete, TestStack } from '@crewline/testing';
import {
  acceptance,
  assertion,
  fiveFunctions,
  project,
  source,
  tests,
} from '@crewline/testing/five-functions';
import { expect, onTestFinished, test } from 'vitest';

test('what no test notices goes to the tester once, without the code, and what still survives is listed', async () => {
  const stack = await TestStack.start({ env: { CREWLINE_MUTANT_SECONDS: '300' } });
  onTestFinished(() => stack.stop());
  const code = `${source({ div: 'b === 0 ? null : a / b' })}module.exports.spare = function spare() {\n  return 'SECRET';\n};\n`;
  const withZero = tests({ body: (name) => `${assertion(name)}; assert.strictEqual(calc.div(1, 0), null)` });
  const job = await stack.build(
    fiveFunctions({
      coder: [[...project(code, tests()), complete()]],
      tester: [
        [...acceptance(tests()), complete()],
        [...acceptance(withZero), complete()],
      ],
    }),
  );
  const [, asked, ...later] = stack.model.callsFor(job.idea, 'tester');
  expect([asked.news.includes('SECRET'), later]).toEqual([false, []]);
  expect(asked.news).toMatch(/- spare in calc.js: emptied\n- div in calc.js: /);
  expect(job.verification).toMatchObject({
    status: 'passed',
    unnoticed: [{ file: 'calc.js', function: 'spare', change: 'emptied' }],
  });
});

test('five limits and refusals are tried even when time is up', async () => {
  const stack = await TestStack.start({ env: { CREWLINE_MUTANT_SECONDS: '1' } });
  onTestFinished(() => stack.stop());
  const guards = [1, 2, 3, 4, 5, 6].map((n) => `  if (a === ${n}00) throw new Error('No');\n`).join('');
  const code = source().replace('  return a + b', `${guards}  return a + b`);
  const slow = `${tests()}test('waits', () => new Promise((done) => setTimeout(done, 1000)));`;
  const coder = [[...project(code, slow), complete()]];
  const { verification } = await stack.build(fiveFunctions({ coder }), { pipeline: 'quick' });
  expect(verification.unnoticed.map(({ change }) => change)).toEqual(Array(5).fill('a throw removed'));
});
