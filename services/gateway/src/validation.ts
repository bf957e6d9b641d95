// Checks what a request holds, and answers a mistake with 400.
import { describeCount } from '@crewline/contracts';
import type * as z from 'zod';
import { badField, HttpProblem } from './problem.ts';

const KINDS: Record<string, string> = {
  int: 'a whole number',
  string: 'text',
  array: 'a list',
  object: 'an object',
};
const UNITS: Record<string, string> = { string: ' characters', array: ' items' };

/** In place of zod's own, which speak of types. */
function plainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is required';
  if (issue.code === 'invalid_type') return `must be ${KINDS[issue.expected] ?? `a ${issue.expected}`}`;
  if (issue.code !== 'too_big' && issue.code !== 'too_small') return undefined;
  const [limit, words] =
    issue.code === 'too_big'
      ? [issue.maximum, issue.inclusive ? 'at most' : 'under']
      : [issue.minimum, issue.inclusive ? 'at least' : 'above'];
  const unit = UNITS[issue.origin] ?? '';
  return `must ${unit ? 'have' : 'be'} ${words} ${describeCount(Number(limit))}${unit}`;
}

export function parse<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const parsed = schema.safeParse(value, { error: plainWords });
  if (parsed.success) return parsed.data;
  const errors = parsed.error.issues
    .flatMap((issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => ({ path: [...issue.path, key], message: 'is not a known field' }))
        : [issue],
    )
    .slice(0, 10)
    .map(({ path, message }) => ({ field: path.join('.').slice(0, 200) || 'body', message }));
  const detail = errors.map(({ field, message }) => `${field}: ${message}`).join('; ');
  throw new HttpProblem(400, 'invalid_request', detail, { errors });
}

export function requireChoice<Value>(field: string, choices: Map<string, Value>, name: string): Value {
  const chosen = choices.get(name);
  if (!chosen) throw badField(field, `must be one of: ${[...choices.keys()].join(', ')}`);
  return chosen;
}
