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
local expected, token, messageCount = ARGV[1], ARGV[2], tonumber(ARGV[3])

-- A client that lost its connection sends the same commit again. The latest tokens tell it apart from a rival.
local stored = redis.call('HMGET', job, 'revision', 'commits')
local commits = stored[2] or ''
if string.find(commits, token, 1, true) then return 1 end
if (stored[1] or 0) .. ' ' .. string.match(commits, '^%S*') ~= expected then return 0 end
redis.call('HSET', job, 'revision', (stored[1] or 0) + 1, 'commits', string.sub(token .. ' ' .. commits, 1, 200))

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

/** A Redis that has lost writes counts the same revisions again, so the latest commit's token is part of a version. */
export interface Version {
  revision: number;
  token: string;
}

export const NEW_JOB: Version = { revision: 0, token: '' };

export function versionOf(revision: string | null | undefined, commits: string | null | undefined): Version {
  return { revision: Number(revision), token: commits?.split(' ', 1)[0] ?? '' };
}

/** All or nothing: null, with nothing written, unless the job is still at this version. */
export async function commit(
  redis: Redis,
  jobId: string,
  expected: Version,
  messages: NewMessage[],
  writes: Write[],
): Promise<Version | null> {
  const token = randomBytes(6).toString('base64url');
  const committed = await commitScript(
    redis,
    [keys.job(jobId), keys.log(jobId), keys.fleetLog, keys.lastMessageId, ...writes.map(([, key]) => key)],
    [
      `${expected.revision} ${expected.token}`,
      token,
      messages.length,
      ...messages.map((message) => JSON.stringify(message)),
      ...writes.flatMap(([command, , ...args]) => [command, args.length, ...args]),
    ],
  );
  return committed === 1 ? { revision: expected.revision + 1, token } : null;
}
