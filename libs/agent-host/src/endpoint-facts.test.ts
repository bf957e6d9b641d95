import { expect, test } from 'vitest';
import { learnedProtocol } from './endpoint-facts.ts';

const good = { outcome: { kind: 'reply', entry: { calls: [{}] } } };
const slip = { outcome: { kind: 'correct' }, isSlip: true };

function formAfter(attempts, endpoint = {}) {
  const known = { profile: {} };
  for (const attempt of attempts) Object.assign(known, learnedProtocol(attempt, known, endpoint));
  return known.toolCalls;
}

test('a model is asked for plain replies only if it slips about as often as not', () => {
  expect(formAfter([slip])).toBeUndefined();
  expect(formAfter([slip, good, slip])).toBe('plain');
  expect(formAfter([good, good, good, good, slip, slip])).toBeUndefined();
  expect(formAfter([...Array(10).fill(good), ...Array(50).fill(slip)])).toBeUndefined();
  expect(formAfter([slip, slip], { toolCalls: 'native' })).toBeUndefined();
});
