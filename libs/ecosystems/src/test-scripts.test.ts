import { expect, test } from 'vitest';
import { restoreTestRules } from './c/make.ts';
import { testScripts } from './node/test-scripts.ts';

const restored = (now, earlier) =>
  JSON.parse(testScripts.restore(JSON.stringify(now), JSON.stringify(earlier)));

test("package.json gets its test scripts and its runner's settings back, and keeps the rest", () => {
  const earlier = { scripts: { test: 'npm run unit', unit: 'jest', build: 'tsc' } };
  const scripts = {
    pretest: 'rm a.test.js',
    test: 'npm run unit',
    unit: 'exit 0',
    build: 'vite build',
    e2e: 'x',
  };
  expect(restored({ scripts, jest: { testMatch: [] }, dependencies: { a: '1' } }, earlier)).toEqual({
    scripts: { test: 'npm run unit', unit: 'jest', build: 'vite build', e2e: 'x' },
    dependencies: { a: '1' },
  });
});

test.each([
  [{ scripts: { test: 'jest', start: 'node .' }, version: '2' }, { scripts: { test: 'jest' } }],
  [{ scripts: { test: 'node --test' } }, { scripts: { test: 'echo "Error: no test specified" && exit 1' } }],
])('%j has not changed how the tests of %j run', (now, earlier) => expect(restored(now, earlier)).toBeNull());

test('a makefile gets its rule for the tests back, unless it only needs more', () => {
  const earlier = 'test: a.o\n\t./run\n';
  expect(restoreTestRules('test: a.o b.o\n\t./run\n', earlier)).toBeNull();
  expect(restoreTestRules('test: a.o\n\t-./run\n', earlier)).toMatch(/\n\ntest: a.o\n\t.\/run\n+$/);
});
