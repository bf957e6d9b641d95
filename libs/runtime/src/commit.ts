import type { NewMessage } from '@crewline/contracts';
import type { Redis } from 'ioredis';
import { randomBytes } from 'node:crypto';
import { keys } from './keys.ts';
import { script } from './script.ts';

/** A Redis command with one key. */
export type Write = [command: string, key: string, ...args: (string | number)[]];

const FLEET_LOG_LENGTH = 50_000;

const commitScript = script(
  'commitScript',
  `
local job, jobLog, fleetLog, lastId = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local expected, token, messageCount = tonumber(ARGV[1]), ARGV[2], tonumber(ARGV[3])

-- A client that lost its connection sends the same commit again. The latest tokens tell it apart from a rival.
local stored = redis.call('HMGET', job, 'revision', 'commits')
local commits = stored[2] or ''
if string.find(commits, token, 1, true) then return 1 end
if tonumber(stored[1] or 0) ~= expected then return 0 end
redis.call('HSET', job, 'revision', expected + 1, 'commits', string.sub(token .. ' ' .. commits, 1, 200))

-- A message has one id in both streams, and holds it.
if messageCount > 0 then
  local clock = redis.call('TIME')
  local time, count = clock[1] * 1000 + math.floor(clock[2] / 1000), -1
  local lastTime, lastCount = string.match(redis.call('GET', lastId) or '0-0', '(%d+)-(%d+)')
  if tonumber(lastTime) >= time then time, count = tonumber(lastTime), tonumber(lastCount) end
  local id
  for index = 1, messageCount do
    id = string.format('%.0f-%d', time, count + index)
    local message = '{"id":"' .. id .. '",' .. string.sub(ARGV[3 + index], 2)
    redis.call('XADD', jobLog, id, 'message', message)
    redis.call('XADD', fleetLog, 'MAXLEN', '~', ${FLEET_LOG_LENGTH}, id, 'message', message)
  end
  redis.call('SET', lastId, id)
end

-- Each further key has one write: its command, its number of arguments, and those.
local at = 4 + messageCount
for index = 5, #KEYS do
  local last = at + 1 + tonumber(ARGV[at + 1])
  redis.call(ARGV[at], KEYS[index], unpack(ARGV, at + 2, last))
  at = last + 1
end
return 1
`,
);

/** All or nothing: false, with nothing written, unless the job is still at this revision. */
export async function commit(
  redis: Redis,
  jobId: string,
  revision: number,
  messages: NewMessage[],
  writes: Write[],
) {
  const committed = await commitScript(
    redis,
    [keys.job(jobId), keys.log(jobId), keys.fleetLog, keys.lastMessageId, ...writes.map(([, key]) => key)],
    [
      revision,
      randomBytes(6).toString('base64url'),
      messages.length,
      ...messages.map((message) => JSON.stringify(message)),
      ...writes.flatMap(([command, , ...args]) => [command, args.length, ...args]),
    ],
  );
  return committed === 1;
}
