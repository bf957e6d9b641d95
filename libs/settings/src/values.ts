// The kinds of value that settings have. Each message completes a sentence that begins with the name.
import * as z from 'zod';

/** Takes 2000000, 2,000,000 and 2_000_000. */
export const wholeNumber = (least: number, most = Number.MAX_SAFE_INTEGER) => {
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
  const error = `must be a whole number ${range}`;
  return z
    .string()
    .regex(/^(\d+|\d{1,3}([,_ ]\d{3})+)$/, error)
    .transform((text) => Number(text.replace(/\D/g, '')))
    .pipe(z.number().min(least, error).max(most, error));
};

const SECONDS = 'must be a number of seconds, above 0 and up to 86400';
export const seconds = z.coerce.number(SECONDS).positive(SECONDS).max(86_400, SECONDS);

export const OPENAI_URL = 'https://api.openai.com/v1';

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

/** A parser takes a part of such a password for the host, which errors then quote. */
const UNENCODED_PASSWORD = /^[\w+]+:\/\/.*[@/#?].*@/;

export const redisUrl = z
  .string()
  .regex(
    /^(rediss?(\+sentinel)?:\/\/.|\/)/,
    'must begin with redis://, rediss:// or redis+sentinel://, or be the absolute path of a socket',
  )
  .refine(
    (url) => !UNENCODED_PASSWORD.test(url),
    'has a password with @, /, # or ? in it; write them as %40, %2F, %23 and %3F',
  )
  .refine((url) => url.startsWith('/') || URL.canParse(url), 'is not a valid URL')
  .refine(
    (url) => !/^\w+\+sentinel:/.test(url) || namesSentinels(url),
    'must name the primary and each further sentinel, as in redis+sentinel://one:26379/mymaster?sentinel=two:26379',
  );

function namesSentinels(address: string): boolean {
  if (!URL.canParse(address)) return false;
  const { pathname, searchParams } = new URL(address);
  return (
    /^\/[^/]+(\/\d+)?$/.test(pathname) &&
    searchParams.getAll('sentinel').every((host) => URL.canParse(`redis://${host}`))
  );
}

/** Also where the password holds /, # or ?. A path may have a part that begins with @. */
const CREDENTIALS = /^\w+:\/\/([^/#?]*@|[^/#?]*:.*[^/]@)/;

export const httpUrl = z
  .string()
  .refine(
    (url) => !CREDENTIALS.test(url),
    'must not hold a user name or a password; a key has a setting of its own',
  )
  .meta({ format: 'uri' })
  .pipe(z.url({ protocol: /^https?$/, error: 'must be a URL that begins with http:// or https://' }))
  .transform((url) => url.replace(/\/+$/, ''));

/** People paste the whole address of the endpoint as often as its base. */
export const baseUrl = httpUrl.transform((url) =>
  url.replace(/\/(chat\/completions|responses|messages)$/, ''),
);

export const secret = z
  .string()
  .regex(/^[\x21-\x7e]+$/, 'holds a space or a character outside ASCII; copy it again');
