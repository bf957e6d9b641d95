// Keys, and the jobs of one key, take turns in every queue.
//
// A step's BullMQ priority is a time on a virtual clock, which stands at the priority of the queue's head. A job's next
// step comes as many ticks later as its key has jobs that wait. So each key gets one step a tick, however many jobs it
// has, and those share it evenly. Quick steps have a clock of their own, in a band of priorities before the long ones'.
import type { JobState, Step } from '@crewline/pipeline';
import type { Redis } from 'ioredis';
import { keys } from './keys.ts';
import { script } from './script.ts';

/** BullMQ has twice this many priorities. A clock starts again when its band is empty, and stops at the band's end. */
const BAND = 2 ** 20 - 1;
/** BullMQ's score is the priority times this, plus a count. */
const SCORE_UNIT = 2 ** 32;
const RECORD_SECONDS = 86_400;

/** A step, and the queue that it is in. */
type Queued = Pick<Step, 'id' | 'isLong'> & { queue: string };

export const inQueue = (queue: string, part: string) => `${keys.queues}:${queue}:${part}`;

// Nothing here needs to be told that a step was taken: what lies before the clock is over.
const assign = script(
  'assignPriorityScript',
  `
local step, prioritized, clock, jobs, steps = unpack(KEYS)
local jobId, floor, rank = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
if redis.call('EXISTS', step) == 1 then return 0 end

local stored = redis.call('HMGET', clock, 'now', 'last')
local now, last = tonumber(stored[1] or 0), tonumber(stored[2] or 0)
local from, to = (floor + 1) * ${SCORE_UNIT}, (floor + ${BAND} + 1) * ${SCORE_UNIT} - 1
local head = redis.call('ZRANGEBYSCORE', prioritized, string.format('%.0f', from), string.format('%.0f', to), 'WITHSCORES', 'LIMIT', 0, 1)[2]
if head then
  now = math.max(now, math.min(last, math.floor(head / ${SCORE_UNIT}) - floor))
elseif last > ${BAND} / 2 then
  now, last = 0, 0
else
  now = last
end

redis.call('ZREMRANGEBYSCORE', jobs, '-inf', head and now - 1 or now)
redis.call('ZREMRANGEBYSCORE', jobs, last + 1, '+inf')
redis.call('ZREMRANGEBYSCORE', steps, '-inf', head and floor + now - 1 or '+inf')
-- A job that has not begun waits behind the key's others that have not, and holds up none that has.
local time = now + 1 + rank
if rank < 0 then
  local own = tonumber(redis.call('ZSCORE', jobs, jobId))
  time = (own or now) + redis.call('ZCARD', jobs)
end
time = math.max(1, math.min(time, ${BAND}))

if rank < 0 then redis.call('ZADD', jobs, time, jobId) end
redis.call('HSET', clock, 'now', now, 'last', math.max(last, time))
redis.call('EXPIRE', jobs, ${RECORD_SECONDS})
return floor + time
`,
);

const recordOf = (queue: string, isLong: boolean, part: string) =>
  keys.turns(queue, isLong ? 'long' : 'quick', part);

/** Null if the step is in its queue already. */
export async function priorityFor(redis: Redis, state: JobState, step: Queued): Promise<number | null> {
  const { id, queue, isLong } = step;
  const { owner } = state;
  const records = ['clock', `jobs:${owner}`, `steps:${owner}`].map((part) => recordOf(queue, isLong, part));
  const priority = await assign(
    redis,
    [inQueue(queue, id), inQueue(queue, 'prioritized'), ...records],
    [state.id, isLong ? BAND : 0, state.queueRank ?? -1],
  );
  return Number(priority) || null;
}

const note = script(
  'noteWaitingScript',
  `
redis.call('ZADD', KEYS[1], ARGV[1], ARGV[2])
redis.call('EXPIRE', KEYS[1], ${RECORD_SECONDS})
redis.call('SADD', KEYS[2], ARGV[3])
`,
);

/** Once a long step is in its queue, so that a worker whose slots other keys hold can find it. */
export async function noteWaiting(redis: Redis, owner: string, { id, queue }: Queued, priority: number) {
  const records = [`steps:${owner}`, 'owners'].map((part) => recordOf(queue, true, part));
  await note(redis, records, [priority, id, owner]);
}

const peek = script(
  'peekQueueScript',
  `
local prioritized, owners = KEYS[1], KEYS[2]
local stepsOf, served = ARGV[1], {}
for index = 2, #ARGV do served[ARGV[index]] = true end
local head = redis.call('ZRANGE', prioritized, 0, 0, 'WITHSCORES')[2]
if not head then return {0, 0} end
local isQuick = tonumber(head) < ${BAND + 1} * ${SCORE_UNIT} and 1 or 0

local first, firstScore
for _, owner in ipairs(redis.call('SMEMBERS', owners)) do
  while not served[owner] do
    local stepId = redis.call('ZRANGE', stepsOf .. owner, 0, 0)[1]
    local score = stepId and tonumber(redis.call('ZSCORE', prioritized, stepId))
    if score and (not first or score < firstScore) then first, firstScore = stepId, score end
    if not stepId then redis.call('SREM', owners, owner) end
    if score or not stepId then break end
    redis.call('ZREM', stepsOf .. owner, stepId)
  end
end
return {1, isQuick, first}
`,
);

/** What waits: anything, a quick step, and the first long step of a key that is not among those `served`. */
export async function peekQueue(redis: Redis, queue: string, served: string[]) {
  const [hasAny, hasQuick, unserved] = (await peek(
    redis,
    [inQueue(queue, 'prioritized'), recordOf(queue, true, 'owners')],
    [recordOf(queue, true, 'steps:'), ...served],
  )) as [number, number, string?];
  return { hasAny: hasAny === 1, hasQuick: hasQuick === 1, unserved };
}

/** From 1. Null if the step does not wait for a worker. */
export async function placeInQueue(redis: Redis, { id, queue }: Queued): Promise<number | null> {
  const rank = await redis.zrank(inQueue(queue, 'prioritized'), id);
  return rank === null ? null : rank + 1;
}
