import { expect, test } from 'vitest';
import { compare, pairSuites } from './compare.ts';

const STATUS = { '+': 'passed', '-': 'failed', '~': 'skipped' };

/** Written as its status and its tests, as in `failed +a -b`. */
function suite(text, note = 'exit code 1') {
  const [status, ...tests] = text.split(' ');
  const results = new Map(tests.map((test) => [test.slice(1), STATUS[test[0]]]));
  return { source: 'project', task: null, command: 'test', output: '', status, note, tests: results };
}

test.each([
  ['passed +a', 'passed +a +b', 'passed', []],
  ['failed +a -b', 'passed +a +b', 'passed', []],
  ['failed +a -b', 'failed +a -b +c', 'failed_before', []],
  ['failed +a -b', 'failed -a -b', 'failed', ['a']],
  ['failed +a -b', 'failed -a +b', 'failed', ['a']],
  ['failed +a -b', 'failed +a -b -c', 'failed', []],
  ['failed +a -b', 'failed -b', 'failed', ['a']],
  ['failed +a -b', 'failed', 'failed', ['a']],
  ['passed +a', 'passed -a', 'failed', ['a']],
  ['passed +a', 'failed +a', 'failed', []],
  ['passed +a', 'passed +a -b', 'failed', []],
  ['passed', 'failed', 'failed', []],
  ['passed +a +b', 'passed +a ~b', 'passed', ['b']],
  ['passed +a ~b', 'passed +a', 'passed', []],
])('a suite that was "%s" and is "%s" counts as %s, and has lost %j', (before, now, status, lost) => {
  const { result, broken, missing, gap } = compare(suite(now), suite(before));
  expect([result.status, [...broken, ...missing], gap]).toEqual([status, lost, null]);
});

test.each([
  ['failed', 'failed', /no individual test/],
  ['failed', 'failed +a -b', /no individual test/],
  ['failed -a', 'failed -a', /no passing test/],
  ['passed +a', 'not_checked', /did not run/],
  ['not_checked', 'failed +a -b', /did not run before/],
])('a suite that was "%s" and is "%s" fails nothing, and verifies nothing', (before, now, gap) => {
  const compared = compare(suite(now), suite(before));
  expect(compared.result.status).not.toBe('failed');
  expect(compared.gap).toMatch(gap);
});

test('a suite that the job added must pass', () => {
  expect(compare(suite('failed +a -b'), undefined).result.status).toBe('failed');
});

test('a suite that ran out of time both times leaves a gap', () => {
  const slow = suite('failed +a', 'stopped after 600 s');
  expect(compare(slow, slow).gap).toBe('was stopped after 600 s');
});

test('a page that no browser could open leaves no gap', () => {
  expect(compare({ ...suite('not_checked'), command: 'check-page index.html' }, undefined).gap).toBeNull();
});

test("a suite whose command has changed is still compared with its own baseline, and with no other part's", () => {
  const before = ['mvn test', '(cd ./a && npm test)', 'go test ./...'].map((command) => ({
    ...suite('passed'),
    command,
  }));
  const pairs = pairSuites(['go test ./...', '(cd ./b && npm test)', 'mvn test -fae'], before);
  expect([...pairs].map(([now, { command }]) => [now, command])).toEqual([
    ['go test ./...', 'go test ./...'],
    ['mvn test -fae', 'mvn test'],
  ]);
});
