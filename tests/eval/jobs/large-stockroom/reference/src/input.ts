export type Fields = Record<string, unknown>;

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly details = {},
  ) {
    super(message);
  }
}

export function refuse(status: number, message: string, details = {}): never {
  throw new Refusal(status, message, details);
}

export const fields = (value: unknown) =>
  value && typeof value === 'object' ? (value as Fields) : refuse(400, 'Expected an object');

export const text = (value: unknown, name: string, pattern = /./s) =>
  typeof value === 'string' && pattern.test(value) ? value : refuse(400, `Bad ${name}`);

export const integer = (value: unknown, name: string, least = 0, most = Infinity) =>
  typeof value === 'number' && Number.isSafeInteger(value) && value >= least && value <= most
    ? value
    : refuse(400, `Bad ${name}`);

export const digits = (value: string) => (/^\d+$/.test(value) ? Number(value) : NaN);

export function day(value: unknown): string {
  const date = text(value, 'date', /^\d{4}-\d\d-\d\d$/);
  return new Date(date).toJSON()?.startsWith(date) ? date : refuse(400, 'Bad date');
}
