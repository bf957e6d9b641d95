import { expect, test } from 'vitest';
import { amountOf } from './job-request.ts';

test.for([
  ['500000', 'tokens', 500_000],
  [' 500,000 ', 'tokens', 500_000],
  ['2 000 000', 'tokens', 2_000_000],
  ['$2.50', 'usd', 2.5],
  ['.5', 'usd', 0.5],
])('%j in %s is %d', ([text, unit, amount]) => {
  expect(amountOf(text, unit)).toBe(amount);
});

test.for([
  ['0', 'tokens'],
  ['-5', 'tokens'],
  ['1.500', 'tokens'],
  ['2,50', 'usd'],
  ['1,500', 'usd'],
  ['lots', 'usd'],
])('%j in %s is refused', ([text, unit]) => {
  expect(() => amountOf(text, unit)).toThrow(/^The budget must be/);
});
