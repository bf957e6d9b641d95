import fc from 'fast-check';
import { expect, it } from 'vitest';
import { showsText } from './text-match.ts';

it.for([
  ['6 × 7 = 42', '42'],
  ['It is 42.', '42'],
  ['$42.00', '42'],
  ['42km', '42'],
  ['1,000', '1000'],
  ['−3', '-3'],
  ['142 and 42', '42'],
  ['HELLO,\n  Ada', 'Hello, Ada'],
  ['It’s a draw', "It's a draw"],
  ['合計は三つです', '合計'],
])('finds in %j the text %j', ([text, wanted]) => {
  expect(showsText(text, wanted)).toBe(true);
});

it.for([
  ['142', '42'],
  ['420', '42'],
  ['-42', '42'],
  ['42.5', '42'],
  ['0.42', '42'],
  ['42,000', '42'],
  ['12:42', '42'],
  ['0.30000000000000004', '0.3'],
  ['Invalid', 'valid'],
  ['Winner', 'Win'],
  ['anything', ' '],
])('does not find in %j the text %j', ([text, wanted]) => {
  expect(showsText(text, wanted)).toBe(false);
});

it('finds a number only in the same number', () => {
  const number = fc.integer({ min: -200, max: 200 }).chain((n) => fc.constantFrom(n, n / 10, n * 10));
  const property = fc.property(number, number, (shown, wanted) => {
    expect(showsText(`Result: ${shown}`, String(wanted))).toBe(shown === wanted);
    expect(showsText(`Result: ${shown}`, String(shown))).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});
