import type { ModelEndpoint } from '@crewline/contracts';
import { stop, type AnnouncedLimits, type ModelOutcome } from '../attempt.ts';
import { isHostedBy } from '../profile.ts';
import { numberIn, type Failure, type ResponseHeaders } from './failure.ts';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const SHORTEST_WAIT_MS = 100;
/** Past this a job pauses, and says until when. */
export const LONGEST_WAIT_MS = 15 * MINUTE_MS;

const DURATION =
  /(\d+(?:\.\d+)?) ?(ms|milli\w*|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in\w*)?|s(?:ec\w*)?)(?![a-z])/gi;
const UNIT_MS: Record<string, number> = { d: 24 * HOUR_MS, h: HOUR_MS, m: MINUTE_MS, s: 1000 };
const LONG_PERIOD = /per[ _-]?(day|week|month)|\b[TR]PD\b|daily|weekly|monthly/i;
const TOKENS_A_MINUTE = /\bI?TPM\b|tokens?[ _-]?per[ _-]?min/i;

/** Reads "7.66s", "2m59.56s", "45 seconds", a number of seconds, a Unix time or a date. */
function durationMs(text: string | undefined): number | undefined {
  if (!text?.trim()) return undefined;
  const number = Number(text);
  if (number > 1e12) return number - Date.now();
  if (number > 1e9) return number * 1000 - Date.now();
  if (Number.isFinite(number)) return number * 1000;
  if (/\d\d:\d\d/.test(text)) return Date.parse(text) - Date.now() || undefined;
  const parts = [...text.toLowerCase().matchAll(DURATION)].map(
    ([, amount, unit = '']) =>
      Number(amount) * (/^(ms|milli)/.test(unit) ? 1 : (UNIT_MS[unit.charAt(0)] ?? 0)),
  );
  return parts.length > 0 ? parts.reduce((total, part) => total + part) : undefined;
}

function firstWait(hints: (number | undefined)[]): number | null {
  const hint = hints.find((ms) => ms !== undefined && ms > 0 && ms < 366 * 24 * HOUR_MS);
  return hint === undefined ? null : Math.max(SHORTEST_WAIT_MS, Math.round(hint));
}

export function retryHintMs({ headers, text }: Failure): number | null {
  return firstWait([
    Number(headers['retry-after-ms']),
    Number(headers['x-ms-retry-after-ms']),
    durationMs(headers['retry-after']),
    durationMs(text.match(/^retry_?(?:delay|after)\w*: (.+)/im)?.[1]),
    durationMs(
      text.match(/(?:again|retry|wait|resets?)(?: in| after| for)? ((?:[\d.]+ ?[a-z]+,? ?){1,3})/i)?.[1],
    ),
  ]);
}

/** When the allowance that ran out is full again. */
function resetHintMs({ headers, text }: Failure): number | null {
  const isSpent = (kind: string) => headers[`x-ratelimit-remaining-${kind}`] === '0';
  const kind = isSpent('requests') || !(isSpent('tokens') || /token/i.test(text)) ? 'requests' : 'tokens';
  const spentAtAnthropic = ['requests', 'input-tokens', 'output-tokens', 'tokens']
    .map((name) => `anthropic-ratelimit-${name}`)
    .filter((name) => headers[`${name}-remaining`] === '0');
  return firstWait([
    ...spentAtAnthropic.map((name) => durationMs(headers[`${name}-reset`])),
    kind === 'tokens' || isSpent(kind) ? durationMs(headers[`x-ratelimit-reset-${kind}`]) : undefined,
    durationMs(headers['x-ratelimit-reset'] ?? headers['ratelimit-reset']),
    durationMs(text.match(/^x-ratelimit-reset: (.+)/im)?.[1]),
  ]);
}

export function isRateLimit({ status, text }: Failure): boolean {
  const words = /rate[ _-]?limit|too many requests|resource[ _]exhausted|throttl|\b[TR]P[MD]\b/i;
  return status === 429 || status === 498 || (status !== 401 && words.test(text));
}

export function rateLimitOutcome(failure: Failure, said: string, cap: number | undefined): ModelOutcome {
  const { status, text } = failure;
  const limitTokens = numberIn(text, /\blimit:? (\d[\d,]*)/i);
  const requestedTokens = numberIn(text, /\brequested:? ~?(\d[\d,]*)/i);
  const isLongPeriod = LONG_PERIOD.test(text);
  if (limitTokens === 0) {
    return stop('model_quota', `This key has no allowance for the model. Use another model or plan. ${said}`);
  }
  const exceedsAlone = /token|TPM/i.test(text) && (requestedTokens ?? 0) > (limitTokens ?? Infinity);
  if (!isLongPeriod && (exceedsAlone || status === 413 || /request (is )?too large/i.test(text))) {
    const message = `The request alone is over the allowance for a minute. ${said}`;
    return { kind: 'shrink', message, limitTokens, requestedTokens, countsOutputCap: cap !== undefined };
  }

  const hintMs = retryHintMs(failure) ?? resetHintMs(failure);
  // Google adds a hint of under a minute to a spent daily quota too; others' daily windows roll.
  const waitMs = /quotaId"?: ?"?\w*PerDay/.test(text) ? null : hintMs;
  if (waitMs === null ? isLongPeriod : waitMs > (isLongPeriod ? MINUTE_MS : LONGEST_WAIT_MS)) {
    const when = waitMs === null ? 'when it resets' : `after ${new Date(Date.now() + waitMs).toISOString()}`;
    const limit = isLongPeriod ? 'daily or longer limit' : 'limit';
    return stop(
      'model_quota',
      `The provider's ${limit} is used up. Resume ${when}, or use another key or model. ${said}`,
    );
  }
  return { kind: 'wait', message: `Rate limited. ${said}`, waitMs };
}

function positive(value: string | number | undefined): number | undefined {
  const number = Math.floor(Number(value));
  return number > 0 && Number.isFinite(number) ? number : undefined;
}

/** The common headers do not name their period: Groq counts requests by the day, Together by the second. */
function commonLimit(kind: string, headers: ResponseHeaders, endpoint: ModelEndpoint): number | undefined {
  const limit = positive(headers[`x-ratelimit-limit-${kind}`]);
  if (!limit || isHostedBy(endpoint, 'together.xyz', 'together.ai')) return undefined;
  const periodSeconds = positive(headers[`x-ratelimit-renewalperiod-${kind}`]);
  if (periodSeconds) return periodSeconds <= 60 ? positive((limit * 60) / periodSeconds) : undefined;
  if (kind !== 'requests') return limit;
  if (isHostedBy(endpoint, 'groq.com') || headers['x-groq-region']) return undefined;
  // Behind a proxy, the time that the used part takes to come back gives the period away.
  const resetMs = durationMs(headers['x-ratelimit-reset-requests']) ?? 0;
  const used = limit - Number(headers['x-ratelimit-remaining-requests']);
  return resetMs > MINUTE_MS + 1000 || (used > 0 && (resetMs * limit) / used > 20 * HOUR_MS)
    ? undefined
    : limit;
}

export function announcedLimits(
  endpoint: ModelEndpoint,
  headers: ResponseHeaders,
  text = '',
): AnnouncedLimits {
  const stated = LONG_PERIOD.test(text)
    ? undefined
    : numberIn(text, /\blimit(?::| of)? (\d[\d,]*)/i, /quotaValue: (\d+)/);
  const isTokens = TOKENS_A_MINUTE.test(text) || /quotaId: \w*Tokens\w*PerMinute/.test(text);
  const isRequests = !isTokens && /\bRPM\b|requests?[ _-]?per[ _-]?min/i.test(text);
  const requestsPerMinute =
    positive(isRequests ? stated : undefined) ??
    positive(headers['x-ratelimit-limit-requests-minute'] ?? headers['x-ratelimit-limit-req-minute']) ??
    positive(headers['anthropic-ratelimit-requests-limit']) ??
    commonLimit('requests', headers, endpoint);
  const tokensPerMinute =
    positive(isTokens ? stated : undefined) ??
    positive(headers['x-ratelimit-limit-tokens-minute']) ??
    positive(
      headers['anthropic-ratelimit-input-tokens-limit'] ?? headers['anthropic-ratelimit-tokens-limit'],
    ) ??
    commonLimit('tokens', headers, endpoint);
  return { ...(requestsPerMinute && { requestsPerMinute }), ...(tokensPerMinute && { tokensPerMinute }) };
}
