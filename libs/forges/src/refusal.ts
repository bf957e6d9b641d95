import { oneLine, printable } from '@crewline/contracts';
import type { IncomingHttpHeaders } from 'node:http';
import * as z from 'zod';
import { ForgeError } from './errors.ts';

export interface Refusal {
  status: number;
  headers: IncomingHttpHeaders;
  /** With the token already taken out. */
  body: string;
  /** Such as `GitHub at github.com`. */
  forge: string;
  /** Such as `GET /user`. */
  request: string;
  hasToken: boolean;
  tokenNeeds: string;
}

const DEFAULT_WAIT_MS = 60_000;

const detail = z.union([
  z.string(),
  z.object({ message: z.string() }).transform(({ message }) => message),
  z.json().transform((value) => JSON.stringify(value)),
]);
const details = z.union([z.array(detail), detail.transform((one) => [one])]).optional();
const errorBody = z.object({ message: details, errors: details, error: details, error_description: details });

/** The forge's own words. A proxy's HTML page has none worth showing. */
function reasonIn(body: string): string {
  try {
    return oneLine(
      printable(
        Object.values(errorBody.parse(JSON.parse(body)))
          .flat()
          .join('; '),
      ),
      400,
    );
  } catch {
    return body.trimStart().startsWith('<') ? '' : oneLine(printable(body));
  }
}

function waitMs(headers: IncomingHttpHeaders): number | null {
  const after = headers['retry-after'];
  const isSpent = (headers['x-ratelimit-remaining'] ?? headers['ratelimit-remaining']) === '0';
  const reset = isSpent ? Number(headers['x-ratelimit-reset'] ?? headers['ratelimit-reset']) * 1000 : NaN;
  const ms =
    after && /^\d+$/.test(after) ? Number(after) * 1000 : (after ? Date.parse(after) : reset) - Date.now();
  return Number.isFinite(ms) ? Math.max(ms, 1000) : null;
}

export function errorFor({
  status,
  headers,
  body,
  forge,
  request,
  hasToken,
  tokenNeeds,
}: Refusal): ForgeError {
  const reason = reasonIn(body);
  const cause = `${forge} answered ${request} with ${status}${reason && ` (${reason})`}.`;
  const retryAfterMs = waitMs(headers);
  const lasting = (fix: string) => new ForgeError(`${cause} ${fix}`.trim(), { status });

  if (status === 429 || (status === 403 && (retryAfterMs !== null || /rate limit/i.test(reason)))) {
    const fix = hasToken ? 'Retry later.' : 'Retry later, or set a token, which raises the limit.';
    const wait = { status, isTemporary: true, retryAfterMs: retryAfterMs ?? DEFAULT_WAIT_MS };
    return new ForgeError(`${cause} Its rate limit is reached. ${fix}`, wait);
  }
  if (status >= 500 || status === 408) {
    return new ForgeError(`${cause} Retry later.`, { status, isTemporary: true, retryAfterMs });
  }
  if (status === 404) {
    const access = hasToken ? "that the token's user can see it" : 'set a token if the repository is private';
    return lasting(
      `There is no such repository, branch, issue or pull request. Check the address, and ${access}.`,
    );
  }
  if (status !== 401 && status !== 403) return lasting('');
  if (!hasToken) return lasting(`No token is set for this host. Set one with ${tokenNeeds}.`);
  if (status === 401) return lasting('The token is wrong, expired or revoked. Set a new one.');
  return lasting(`The token needs ${tokenNeeds}, and its user needs write access to the repository.`);
}
