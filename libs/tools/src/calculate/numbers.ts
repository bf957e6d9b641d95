// Decimal arithmetic that works with more digits than it trusts, so rounding errors never show.
import { ToolError } from '@crewline/contracts';
import { Decimal } from 'decimal.js';

const TRUSTED_DIGITS = 100;
const EXACT_DIGITS = 80;
const ROUNDED_DIGITS = 15;
const LARGEST_EXPONENT = 9_999;

export const Num = Decimal.clone({ precision: TRUSTED_DIGITS + 20, toExpNeg: -10, toExpPos: 21 });
export const PI = Num.acos(-1);

export function outOfRange(): ToolError {
  return new ToolError(
    `A number is outside the range of 1e-${LARGEST_EXPONENT} to 1e${LARGEST_EXPONENT}. Work with logarithms, as in 5000 * log10(999).`,
  );
}

/** Checks the result of an operation, and makes 0.999… the 1 that it stands for. */
export function settle(value: Decimal): Decimal {
  if (!value.isFinite() || Math.abs(value.e) > LARGEST_EXPONENT) throw outOfRange();
  const trusted = value.toSignificantDigits(TRUSTED_DIGITS);
  return trusted.precision() <= EXACT_DIGITS ? trusted : value;
}

/** Zero, if the value is no more than the rounding error of a number as large as `scale`. */
export function zeroIfNoise(value: Decimal, scale: Decimal): Decimal {
  return value.e < scale.e - TRUSTED_DIGITS ? new Num(0) : value;
}

export const add = (a: Decimal, b: Decimal) => zeroIfNoise(a.plus(b), a);

export function divide(a: Decimal, b: Decimal): Decimal {
  if (b.isZero()) throw new ToolError('This divides by zero, so it has no value. Check the divisor.');
  return a.div(b);
}

/** It has the divisor's sign, as in mathematics. */
export function remainder(a: Decimal, b: Decimal): Decimal {
  const quotient = settle(divide(a, b)).floor();
  if (Math.max(a.e, quotient.e) >= EXACT_DIGITS)
    throw new ToolError(`A remainder needs numbers of at most ${EXACT_DIGITS} digits. Reduce them in steps.`);
  return add(a, b.times(quotient).neg());
}

export function power(base: Decimal, exponent: Decimal): Decimal {
  if (base.isZero()) return exponent.lt(0) ? divide(exponent, base) : base.pow(exponent);
  if (base.lt(0) && !exponent.isInteger())
    throw new ToolError('A negative number has no real fractional power. Use cbrt(x), or -(abs(x)^y).');
  const value = base.pow(exponent);
  if (value.isZero()) throw outOfRange();
  return value;
}

export function show(value: Decimal): string {
  if (value.precision() > EXACT_DIGITS) {
    // Cents survive in the largest sums of money.
    const digits = value.e < 21 ? Math.max(ROUNDED_DIGITS, value.e + 5) : ROUNDED_DIGITS;
    return `${value.toSignificantDigits(digits).toString()} (rounded)`;
  }
  const isMostlyZeros = value.e - value.precision() > 20;
  return value.isInteger() && !isMostlyZeros ? value.toFixed() : value.toString();
}
