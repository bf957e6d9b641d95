import fc from 'fast-check';
import { expect, test } from 'vitest';
import { calculate } from './calculate.ts';

const work = (expression) => calculate.run({ expression }, undefined);

test.each([
  ['0.1 + 0.2', '0.3'],
  ['2 + 3 * 4 - 10 / 4', '11.5'],
  ['-2^2', '-4'],
  ['2^3**2', '512'],
  ['2^-2', '0.25'],
  ['2^100', '1267650600228229401496703205376'],
  ['5.97e24 * 1e10', '5.97e+34'],
  ['1 / 3', '0.333333333333333 (rounded)'],
  ['1e15 / 3', '333333333333333.3333 (rounded)'],
  ['floor(1 / 3 * 3)', '1'],
  ['sqrt(2)^2', '2'],
  ['sqrt(8) - 2 * sqrt(2)', '0'],
  ['sin(pi) + cos(90°)', '0'],
  ['sin(30 deg) + tan(pi / 4) + cos(0)', '2.5'],
  ['acos(-1) / atan(1)', '4'],
  ['ln(e^3) + log(8, 2) + log10(1000)', '9'],
  ['15% of 80', '12'],
  ['200 * (1 + 10%)', '220'],
  ['50% - 10%', '0.4'],
  ['-7 % 3 + 10 mod 4', '4'],
  ['round(1.005, 2) + round(1250, -2)', '1301.01'],
  ['52! / (5! * 47!)', '2598960'],
  ['1000! / 999!', '1000'],
  ['mean(1, 2, 6) + max(1, 2) + Math.abs(-1)', '6'],
  ['（１２ × 3² − 8）÷ 4 + ½ =', '25.5'],
  ['0 * -1', '0'],
  [`${'('.repeat(499)}1${')'.repeat(499)}`, '1'],
])('%s is %s', async (expression, content) => {
  expect(await work(expression)).toEqual({ ok: true, content });
});

test.each([
  ['', /needs a number/],
  ['(1 + 2', /"\)"/],
  ['2 pi', /2 \* pi/],
  ['1,000 + 1', /without separators/],
  ['max(1,000, 2)', /without separators/],
  ['$5 + 1', /without separators or units/],
  ['200 + 10%', /x \* \(1 \+ 10%\)/],
  ['log(100)', /log\(x, base\)/],
  ['1 / (2 - 2)', /divides by zero/],
  ['tan(90 deg)', /divides by zero/],
  ['sqrt(-1)', /no real square root/],
  ['9^9^9^9', /logarithms/],
  ['0.5^1e30', /logarithms/],
  ['2^1000 mod 7', /at most 80 digits/],
  ['100000!', /0 to 1000/],
  ['process.exit(1)', /"process" is not known.*sqrt/],
  ['constructor(1)', /not known/],
  ['1+'.repeat(501), /limit of 1000 characters/],
])('%s is refused, with what to write instead', async (expression, remedy) => {
  expect(await work(expression)).toEqual({ ok: false, content: expect.stringMatching(remedy) });
});

test('any formula, with the most awkward numbers, gives a number or a refusal', async () => {
  const number = fc.constantFrom(
    ...'0 1 -1 2 0.5 pi 1e14 1e9999 1e-9999 1e-60 (1+1e-70) (1-1e-70)'.split(' '),
  );
  const name = fc.constantFrom(...'sqrt cbrt exp ln sin cos tan asin acos atan round factorial'.split(' '));
  const { formula } = fc.letrec((tie) => ({
    formula: fc.oneof(
      { maxDepth: 3 },
      number,
      fc.tuple(name, tie('formula')).map(([called, inner]) => `${called}(${String(inner)})`),
      fc
        .tuple(tie('formula'), fc.constantFrom('+', '-', '*', '/', '^', '%'), tie('formula'))
        .map((parts) => `(${parts.join(' ')})`),
    ),
  }));
  await fc.assert(
    fc.asyncProperty(formula, async (expression) => {
      const { ok, content } = await work(expression);
      expect(content).toMatch(ok ? /^-?\d[\d.e+-]*( \(rounded\))?$/ : /\.$/);
    }),
    { seed: 1, numRuns: 200 },
  );
});
