// What gateways share so that any number of them act as one.
import type { Redis } from 'ioredis';
import { createHash } from 'node:crypto';
import { keys } from './keys.ts';
import { script } from './script.ts';

const IDEMPOTENCY_SECONDS = 24 * 3_600;

const countScript = script(
  'countScript',
  `
local count = redis.call('INCR', KEYS[1])
if count == 1 then redis.call('EXPIRE', KEYS[1], 60) end
return {count, redis.call('TTL', KEYS[1])}
`,
);

/** Counts a request in its owner's current minute. */
export async function countRequest(
  redis: Redis,
  owner: string,
): Promise<{ count: number; secondsLeft: number }> {
  const [count, secondsLeft] = (await countScript(redis, [keys.requestCount(owner)], [])) as [number, number];
  return { count, secondsLeft };
}

const claimScript = script(
  'claimScript',
  `
redis.call('SET', KEYS[1], ARGV[1], 'NX', 'EX', ${IDEMPOTENCY_SECONDS})
return redis.call('GET', KEYS[1])
`,
);

const digest = (text: string) => createHash('sha256').update(text).digest('base64url');

/** The job id that this key stands for: the first one offered. Null if the key came with another request. */
export async function claimIdempotencyKey(
  redis: Redis,
  owner: string,
  key: string,
  request: string,
  jobId: string,
) {
  const fingerprint = digest(request);
  const claim = (await claimScript(
    redis,
    [keys.idempotency(owner, digest(key))],
    [`${fingerprint} ${jobId}`],
  )) as string;
  const [claimedFor, claimedId = null] = claim.split(' ');
  return claimedFor === fingerprint ? claimedId : null;
}
