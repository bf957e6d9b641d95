import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clipOutput } from './clip-output.ts';

const many = (line: string) => Array.from({ length: 400 }, (_, n) => `${line} ${n}\n`).join('');
const frames = many('  File "app/errors.py", in handle_error, line');
const warnings = many('app/old.py: DeprecationWarning: error: this goes away in');

test.each([
  "KeyError: 'price'",
  'E       assert 3 == 4',
  'AssertionError [ERR_ASSERTION]: 3 == 4',
  'error[E0308]: mismatched types',
  'src/a.ts(3,1): error TS2304: Cannot find name',
  'main.c:4:1: error: expected a name',
  '    cart_test.go:12: got 3, want 4',
  'Caused by: java.lang.IllegalStateException: closed',
  '[ERROR] CartTest.total:12 expected 4',
  'not ok 7 - adds up',
])('%s survives between a long traceback and many warnings, also when clipped again', (error) => {
  const once = clipOutput(`$ test\n${frames}${error}\n  at cart:12\n${warnings}done in 2 s`, 6_000);
  expect(once).toContain(`\n${error}\n  at cart:12\n`);
  const twice = clipOutput(once, 600);
  expect(twice).toContain(`\n${error}\n`);
  expect(twice).toMatch(/^\$ test\n[^]*characters left out[^]*\ndone in 2 s$/);
});

test('an error that is repeated does not crowd out another, and one on a very long line keeps its beginning', () => {
  const text = `${many('TypeError: bad item')}OSError: disk ${'x'.repeat(9_000)}\n${many('TypeError: bad item')}`;
  expect(clipOutput(text, 2_000)).toContain('\nOSError: disk xxx');
});

test('any text comes back whole if it fits, and otherwise within the limit, well-formed and in order', () => {
  const piece = fc.constantFrom(
    '😀'.repeat(150),
    'a',
    '\n',
    '\n\n',
    'KeyError: ',
    'FAIL x\n',
    'b'.repeat(90),
  );
  const property = fc.property(
    fc.array(piece, { size: 'large' }),
    fc.integer({ min: 60, max: 3_000 }),
    (pieces, limit) => {
      const text = pieces.join('');
      const clipped = clipOutput(text, limit);
      expect(clipped === text).toBe(text.length <= limit);
      expect(clipped.length).toBeLessThanOrEqual(limit);
      expect(clipped).not.toMatch(/\p{Cs}/u);
      let at = 0;
      for (const [index, part] of clipped.split(/\n\[([\d,]+) characters left out\]\n/).entries()) {
        expect(index % 2 === 1 || text.startsWith(part, at)).toBe(true);
        at += index % 2 ? Number(part.replaceAll(',', '')) : part.length;
      }
      expect(at).toBe(text.length);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});
