import { expect, it } from 'vitest';
import { readTestResults } from '../test-results.ts';

const read = (output, reports = {}) =>
  Object.fromEntries(readTestResults({ output, reports: new Map(Object.entries(reports)) }));
const entry = (title, status) => JSON.stringify({ file: 'a.js', titles: [title], status });

it('tells apart tests of one name, drops what changes between runs, and survives half a line', () => {
  const lines = [entry('x', 'failed'), entry('x', 'passed'), entry('reads /tmp/a1B2/c', 'passed'), '{"file'];
  expect(read('', { 'node-1-2.jsonl': lines.join('\n') })).toEqual({
    'a.js > x': 'failed',
    'a.js > x (2)': 'passed',
    'a.js > reads <temporary>': 'passed',
  });
});

const TAP = `TAP version 14
# Subtest: sums
    # Subtest: adds
        ok 1 - should be equal
        1..1
    ok 1 - adds # time=1.2ms
    not ok 2 - should be equal
    1..2
not ok 1 - sums # time=3ms
ok 2 - rounds # SKIP later
not ok 3 - divides # TODO
ok 4 - plain
1..4`;

it('reads the TAP of a runner that it does not know', () => {
  expect(read(`> sample test\n\n${TAP}`)).toEqual({
    'sums > adds': 'passed',
    sums: 'failed',
    rounds: 'skipped',
    divides: 'skipped',
    plain: 'passed',
  });
});

it('does not count printed TAP beside a report', () => {
  expect(read(TAP, { 'node-1-2.jsonl': entry('x', 'passed') })).toEqual({ 'a.js > x': 'passed' });
});

it("reads bun's tests once, also from members that print in turns", () => {
  const output = `a test: bun test v1.2.20
a test: x.test.ts:
b test: x.test.ts:
a test: (pass) adds [0.12ms]
b test: (fail) adds [1.00ms]
b test: 1 tests failed:
b test: (fail) adds [1.00ms]`;
  expect(read(output)).toEqual({
    'a test: x.test.ts > adds': 'passed',
    'b test: x.test.ts > adds': 'failed',
  });
});
