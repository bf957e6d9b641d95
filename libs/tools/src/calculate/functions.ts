import { ToolError } from '@crewline/contracts';
import type { Decimal } from 'decimal.js';
import { add, divide, Num, outOfRange, PI, power, remainder, zeroIfNoise } from './numbers.ts';

interface MathFunction {
  /** Names the arguments: `?` marks an optional one, and `...` any number more. */
  usage: string;
  apply: (...values: Decimal[]) => Decimal;
}

const LARGEST_FACTORIAL = 1_000;

function need(holds: boolean, what: string): void {
  if (!holds) throw new ToolError(`${what}.`);
}

export function factorial(n: Decimal): Decimal {
  const fits = n.isInteger() && n.gte(0) && n.lte(LARGEST_FACTORIAL);
  need(fits, `A factorial needs a whole number from 0 to ${LARGEST_FACTORIAL}`);
  let product = 1n;
  for (let factor = BigInt(n.toNumber()); factor > 1n; factor--) product *= factor;
  return new Num(product.toString()).toSignificantDigits();
}

function sqrt(x: Decimal): Decimal {
  need(x.gte(0), 'A negative number has no real square root. Use sqrt(abs(x)) for its size');
  return x.sqrt();
}

function ln(x: Decimal): Decimal {
  need(x.gt(0), 'A logarithm needs a number above 0');
  return x.ln();
}

function exp(x: Decimal): Decimal {
  if (x.abs().gt(1e5)) throw outOfRange();
  return x.exp();
}

function sin(angle: Decimal): Decimal {
  need(angle.e < 15, 'An angle must be below 1e15 radians');
  return zeroIfNoise(angle.sin(), angle);
}

function ratio(x: Decimal): Decimal {
  need(x.abs().lte(1), 'asin and acos need a number from -1 to 1');
  return x;
}

function round(x: Decimal, places = new Num(0)): Decimal {
  need(places.isInteger() && places.abs().lte(50), 'round takes a whole number of places, from -50 to 50');
  return x.toNearest(Num.pow(10, places.neg()));
}

const cos = (angle: Decimal) => sin(add(PI.div(2), angle.neg()));
const log = (x: Decimal, base: Decimal) => divide(ln(x), ln(base));
const sum = (...values: Decimal[]) => values.reduce(add);

const ALL: MathFunction[] = [
  { usage: 'sqrt(x)', apply: sqrt },
  { usage: 'cbrt(x)', apply: (x) => x.cbrt() },
  { usage: 'pow(x, y)', apply: power },
  { usage: 'exp(x)', apply: exp },
  { usage: 'ln(x)', apply: ln },
  // The base is never guessed: people mean 10 by log(x), and programming languages mean e.
  { usage: 'log(x, base)', apply: log },
  { usage: 'log10(x)', apply: (x) => log(x, new Num(10)) },
  { usage: 'log2(x)', apply: (x) => log(x, new Num(2)) },
  { usage: 'abs(x)', apply: (x) => x.abs() },
  { usage: 'round(x, places?)', apply: round },
  { usage: 'floor(x)', apply: (x) => x.floor() },
  { usage: 'ceil(x)', apply: (x) => x.ceil() },
  { usage: 'trunc(x)', apply: (x) => x.trunc() },
  { usage: 'mod(x, y)', apply: remainder },
  { usage: 'factorial(n)', apply: factorial },
  { usage: 'min(x, ...)', apply: (...values) => Num.min(...values) },
  { usage: 'max(x, ...)', apply: (...values) => Num.max(...values) },
  { usage: 'sum(x, ...)', apply: sum },
  { usage: 'mean(x, ...)', apply: (...values) => sum(...values).div(values.length) },
  { usage: 'sin(x)', apply: sin },
  { usage: 'cos(x)', apply: cos },
  { usage: 'tan(x)', apply: (x) => divide(sin(x), cos(x)) },
  { usage: 'asin(x)', apply: (x) => ratio(x).asin() },
  { usage: 'acos(x)', apply: (x) => ratio(x).acos() },
  { usage: 'atan(x)', apply: (x) => x.atan() },
];

export const functions = new Map(ALL.map((entry) => [entry.usage.replace(/\(.*/, ''), entry]));

export const constants = new Map<string, () => Decimal>([
  ['pi', () => PI],
  ['tau', () => PI.times(2)],
  ['e', () => Num.exp(1)],
]);

export function callFunction({ usage, apply }: MathFunction, values: Decimal[]): Decimal {
  const names = usage.split(',');
  const least = names.filter((name) => !/[?.]/.test(name)).length;
  const most = usage.includes('...') ? Infinity : names.length;
  need(values.length >= least && values.length <= most, `Write it as ${usage}`);
  return apply(...values);
}
