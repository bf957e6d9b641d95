import { oneLine, ToolError } from '@crewline/contracts';
import type { Decimal } from 'decimal.js';
import { callFunction, constants, factorial, functions } from './functions.ts';
import { add, divide, Num, outOfRange, PI, power, remainder, settle } from './numbers.ts';

const MAX_CHARACTERS = 1_000;
const TOKEN = /(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|[a-z_]\w*|\*\*|\S/gu;
const NUMBER = /^\.?\d/;
const SPELLINGS = new Map(
  Object.entries({
    '**': '^',
    '×': '*',
    '·': '*',
    '÷': '/',
    '⁄': '/',
    '−': '-',
    '–': '-',
    π: 'pi',
    '°': 'deg',
  }),
);
const PLAIN_NUMBERS = 'Write numbers without separators or units, and with a point: 1234567.5.';

export function evaluate(expression: string): Decimal {
  if (expression.length > MAX_CHARACTERS)
    throw new ToolError(`The expression is over the limit of ${MAX_CHARACTERS} characters. Do it in parts.`);
  const text = expression
    .replace(/⁻?[⁰¹²³⁴-⁹]+/g, '^$&')
    .replace(/[¼-¾⅐-⅞]/g, '($&)')
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\bmath\.|=\s*$/g, '');
  const tokens = (text.match(TOKEN) ?? []).map((token) => SPELLINGS.get(token) ?? token);
  return new Parser(tokens).whole();
}

/** Recursive descent, from the loosest operators to the tightest; it works out values as it goes. */
class Parser {
  #at = 0;

  constructor(private readonly tokens: string[]) {}

  whole(): Decimal {
    const value = this.#sum();
    if (this.#at < this.tokens.length) throw this.#unexpected('an operator, as in 2 * pi');
    return value;
  }

  #sum(): Decimal {
    let value = this.#product();
    const takesPercent = value.eq(1) || this.#wasPercent();
    for (let sign; (sign = this.#take('+', '-'));) {
      const start = this.#at;
      const term = this.#product();
      if (!takesPercent && this.#at === start + 2 && this.#wasPercent()) {
        const percent = `${this.tokens[start]}%`;
        throw new ToolError(`${percent} of what? Write x * (1 ${sign} ${percent}), or ${percent} of x.`);
      }
      value = settle(add(value, sign === '-' ? term.neg() : term));
    }
    return value;
  }

  #product(): Decimal {
    let value = this.#signed();
    for (let operator; (operator = this.#take('*', 'of', '/', '%', 'mod'));) {
      const factor = this.#signed();
      if (operator === '*' || operator === 'of') value = settle(value.times(factor));
      else value = settle((operator === '/' ? divide : remainder)(value, factor));
    }
    return value;
  }

  #signed(): Decimal {
    const sign = this.#take('+', '-');
    if (sign) return sign === '-' ? this.#signed().neg() : this.#signed();
    const base = this.#suffixed();
    return this.#take('^') ? settle(power(base, this.#signed())) : base;
  }

  #suffixed(): Decimal {
    const value = settle(this.#operand());
    if (this.#take('!')) return settle(factorial(value));
    if (this.#take('deg')) return settle(value.times(PI).div(180));
    // Before an operand, % is the remainder.
    const isRemainder = /^(?!of$)[\w.(]/.test(this.tokens[this.#at + 1] ?? '');
    return !isRemainder && this.#take('%') ? settle(value.div(100)) : value;
  }

  #operand(): Decimal {
    if (this.#take('(')) return this.#closed(this.#sum());
    const token = this.tokens[this.#at] ?? '';
    if (!NUMBER.test(token) && !/^[a-z_]/.test(token)) throw this.#unexpected('a number');
    this.#at++;
    if (NUMBER.test(token)) return this.#number(token);
    const constant = constants.get(token);
    if (constant) return constant();
    const called = functions.get(token);
    if (!called) {
      const known = [...functions.keys(), ...constants.keys()].join(', ');
      throw new ToolError(`"${oneLine(token, 40)}" is not known. Use numbers, and these: ${known}.`);
    }
    if (!this.#take('(')) throw new ToolError(`Write it as ${called.usage}.`);
    const values = [this.#sum()];
    while (this.#take(',')) values.push(this.#sum());
    return callFunction(called, this.#closed(values));
  }

  #number(token: string): Decimal {
    // As in max(1,000, 2).
    if (/^0\d\d/.test(token) && this.tokens[this.#at - 2] === ',') throw new ToolError(PLAIN_NUMBERS);
    if (/e[+-]?\d{7}/.test(token)) throw outOfRange();
    return new Num(token);
  }

  #closed<Value>(value: Value): Value {
    if (!this.#take(')')) throw this.#unexpected('an operator or ")"');
    return value;
  }

  #take(...wanted: string[]): string | undefined {
    const token = wanted.find((candidate) => candidate === this.tokens[this.#at]);
    if (token) this.#at++;
    return token;
  }

  #wasPercent(): boolean {
    return this.tokens[this.#at - 1] === '%';
  }

  #unexpected(wanted: string): ToolError {
    const token = this.tokens[this.#at];
    if (token === undefined) return new ToolError(`The expression ends where it needs ${wanted}.`);
    const hint = /^[-+*/^()%!]$/.test(token) ? '' : ` ${PLAIN_NUMBERS}`;
    return new ToolError(`Found ${JSON.stringify(oneLine(token, 40))} in place of ${wanted}.${hint}`);
  }
}
