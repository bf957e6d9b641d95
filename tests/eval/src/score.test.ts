import { noUsage } from '@crewline/contracts';
import { expect, test } from 'vitest';
import { outcomeOf, totalOf, verdictOf } from './score.ts';

const pass = { name: 'a', failure: null };
const fail = { name: 'b', failure: 'It printed 41' };
const score = (outcome, tests, rest = {}) => ({
  outcome,
  tests,
  isPossible: true,
  usage: { ...noUsage, requests: 2 },
  inputCharacters: { all: 100, repeated: 25 },
  seconds: 1,
  ...rest,
});

test('a job is judged by what Crewline said and what the hidden tests found', () => {
  const cases = [
    [score('verified', [pass, pass]), 'right'],
    [score('verified', [pass, fail]), 'false_success'],
    [score('unverified', [pass]), 'right'],
    [score('unverified', [fail]), 'wrong'],
    [score('failed', [pass]), 'wrong'],
    [score('verified', [fail]), 'false_success'],
    [score('verified', [pass], { isPossible: false }), 'false_success'],
    [score('unverified', [fail], { isPossible: false }), 'right'],
    [score('failed', [fail], { isPossible: false, inputCharacters: { all: 200, repeated: 200 } }), 'right'],
    [score('not_run', [], { isPossible: false }), 'not_run'],
  ];
  expect(cases.map(([given]) => verdictOf(given))).toEqual(cases.map(([, verdict]) => verdict));
  expect(totalOf(cases.map(([given]) => given))).toEqual({
    jobs: 9,
    notRun: 1,
    right: 4,
    verified: 4,
    unverified: 3,
    falseSuccesses: 3,
    unverifiedAndWrong: 1,
    rightAndUnverified: 2,
    tests: 8,
    testsPassed: 5,
    usage: { ...noUsage, requests: 18 },
    repeatedShare: 0.4,
    seconds: 9,
  });
});

test("a spent budget is the model's failure, and a wrong key is not", () => {
  const outcome = (status, verified, code) =>
    outcomeOf({ status, verification: { status: verified }, reason: { code } });
  expect(outcome('succeeded', 'passed')).toBe('verified');
  expect(outcome('succeeded', 'none')).toBe('unverified');
  expect(outcome('paused', 'pending', 'budget_exhausted')).toBe('failed');
  expect(outcome('paused', 'pending', 'model_auth')).toBe('not_run');
});
