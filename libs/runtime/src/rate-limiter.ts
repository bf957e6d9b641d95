// One limit for the whole fleet, for each endpoint and model: a sliding window of requests and tokens,
// a cool-down that a 429 sets, and a fair line for those who must wait.
import type { Redis } from 'ioredis';
import { keys } from './keys.ts';
import { script } from './script.ts';

export interface RateLimits {
  requests: number | undefined;
  tokens: number | undefined;
  windowMs: number;
}

export interface Claim {
  /** The same for as long as one run waits. */
  waiter: string;
  /** New for each request. */
  ticket: string;
  owner: string;
  /** Its job has already had a model call. */
  begun: boolean;
  tokens: number;
}

export type Admission = { granted: true } | { granted: false; waitMs: number; cause: string };

const CLOCK = `
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)`;

const acquireScript = script(
  'acquireScript',
  `${CLOCK}
local window, ledger, leases, owners, linePrefix = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local maxRequests, maxTokens, windowMs = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local owner, ticket, begun, tokens = ARGV[4], ARGV[6], ARGV[7] == '1', math.min(ARGV[8], maxTokens)
local waiter, line = owner .. ' ' .. ARGV[5], linePrefix .. owner
local function amount(field) return tonumber(redis.call('HGET', ledger, field) or 0) end

-- A client that lost its connection asks again with the same ticket.
if redis.call('HEXISTS', ledger, ticket) == 1 then return {0, ''} end

local function leaveLine(name)
  redis.call('ZREM', linePrefix .. string.match(name, '^%S+'), name)
  redis.call('ZREM', leases, name)
  redis.call('HDEL', ledger, name)
end

for _, old in ipairs(redis.call('ZRANGEBYSCORE', window, '-inf', now - windowMs)) do
  redis.call('HINCRBY', ledger, 'used', string.format('%d', -amount(old)))
  redis.call('HDEL', ledger, old)
  redis.call('ZREM', window, old)
end
for _, gone in ipairs(redis.call('ZRANGEBYSCORE', leases, '-inf', now)) do leaveLine(gone) end

-- Owners take turns, the one served longest ago first. Within an owner's line, begun jobs go first.
redis.call('ZADD', line, 'NX', begun and now or now * 2, waiter)
redis.call('ZADD', owners, 'NX', 0, owner)
local place = redis.call('ZRANK', line, waiter)
local ahead, largest, turn = place, tokens, 1
for _, other in ipairs(redis.call('ZRANGE', owners, 0, -1)) do
  if other == owner then turn = 0 end
  local count = math.min(redis.call('ZCARD', linePrefix .. other), place + turn)
  if count > 0 then largest = math.max(largest, amount(redis.call('ZRANGE', linePrefix .. other, 0, 0)[1])) end
  if other ~= owner then ahead = ahead + count end
end

-- There must be room for everyone ahead, too.
local extraRequests = redis.call('ZCARD', window) + ahead + 1 - maxRequests
local extraTokens = amount('used') + ahead * largest + tokens - maxTokens
local coolMs = amount('coolUntil') - now
if coolMs <= 0 and extraRequests <= 0 and extraTokens <= 0 then
  leaveLine(waiter)
  redis.call('ZADD', owners, now, owner)
  -- The provider counts a request when it arrives, which is later than now; settling corrects the time.
  redis.call('ZADD', window, now + 5000, ticket)
  redis.call('HSET', ledger, ticket, tokens)
  redis.call('HINCRBY', ledger, 'used', tokens)
  return {0, ''}
end

local cause = coolMs > 0 and 'cooling' or extraRequests > 0 and 'requests' or 'tokens'
local freeAt = now
local oldest = redis.call('ZRANGE', window, 0, 200, 'WITHSCORES')
for index = 1, #oldest, 2 do
  if extraRequests <= 0 and extraTokens <= 0 then break end
  extraRequests, extraTokens = extraRequests - 1, extraTokens - amount(oldest[index])
  freeAt = oldest[index + 1] + windowMs
end
-- Those near the front ask again often, since a call that ends gives back what it did not use.
local patience = math.min(windowMs / 2, (ahead + 1) * windowMs / 60 + 100)
local waitMs = math.ceil(math.max(coolMs, 50 + ahead * 10, math.min(freeAt - now, patience)))
redis.call('ZADD', leases, now + waitMs + 5000, waiter)
redis.call('HSET', ledger, waiter, tokens)
return {waitMs, cause}
`,
);

const settleScript = script(
  'settleScript',
  `${CLOCK}
local window, ledger, ticket = KEYS[1], KEYS[2], ARGV[1]
local reserved = redis.call('HGET', ledger, ticket)
if reserved then
  redis.call('ZADD', window, 'XX', 'LT', now, ticket)
  redis.call('HSET', ledger, ticket, ARGV[2])
  redis.call('HINCRBY', ledger, 'used', ARGV[2] - reserved)
end
`,
);

const coolScript = script(
  'coolScript',
  `${CLOCK}
local current = tonumber(redis.call('HGET', KEYS[1], 'coolUntil') or 0)
redis.call('HSET', KEYS[1], 'coolUntil', string.format('%.0f', math.max(current, now + ARGV[1])))
`,
);

export class RateLimiter {
  readonly #keys: string[];

  constructor(
    private readonly redis: Redis,
    private readonly endpointId: string,
  ) {
    this.#keys = ['window', 'ledger', 'leases', 'owners', 'line:'].map((part) =>
      keys.endpoint(endpointId, part),
    );
  }

  async acquire(claim: Claim, { requests, tokens, windowMs }: RateLimits): Promise<Admission> {
    const limits = [
      requests ?? Number.MAX_SAFE_INTEGER,
      tokens ?? Number.MAX_SAFE_INTEGER,
      Math.round(windowMs),
    ];
    const args = [
      ...limits,
      claim.owner,
      claim.waiter,
      claim.ticket,
      Number(claim.begun),
      Math.ceil(claim.tokens),
    ];
    const [waitMs, cause] = (await acquireScript(this.redis, this.#keys, args)) as [number, string];
    if (waitMs === 0) return { granted: true };
    const limit = cause === 'requests' ? `${requests} requests` : `${tokens} tokens`;
    return {
      granted: false,
      waitMs,
      cause:
        cause === 'cooling'
          ? `the provider asked for a pause, with ${Math.ceil(waitMs / 1000)} s left`
          : `the limit is ${limit} in ${windowMs / 1000} s`,
    };
  }

  /** Replaces a request's reserved tokens with those that it used. */
  async settle(ticket: string, tokens: number): Promise<void> {
    await settleScript(this.redis, this.#keys.slice(0, 2), [ticket, Math.ceil(tokens)]);
  }

  /** Holds every worker back for this long. */
  async coolDown(ms: number): Promise<void> {
    await coolScript(this.redis, [keys.endpoint(this.endpointId, 'ledger')], [Math.ceil(ms)]);
  }
}
