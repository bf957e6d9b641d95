import { checkStoredFormat, errorMessage, SetupError } from '@crewline/contracts';
import { Redis, type RedisOptions } from 'ioredis';
import { keys, PREFIX } from './keys.ts';
import { sentinelOptions } from './redis-address.ts';

export type { Redis };

interface Warner {
  warn(message: string): void;
}

/** Redis is there but cannot do it now: its memory or its disk is full, or it is not the primary. */
const REFUSAL = /(?:^|: -)(?:OOM|LOADING|MISCONF|READONLY|BUSY|NOREPLICAS|MASTERDOWN)\b/;
const ABSENCE = /Stream isn't writeable|Connection is closed|max retries per request/;
/** A peer that vanishes closes nothing. The first limit is longer than any blocking command. */
const SILENCE_MS = { patient: 20_000, impatient: 5_000 };
const RECONNECT_AND_RESEND = 2;
const PERMISSIONS = `~${PREFIX}:* &${PREFIX}:* +@all -@dangerous +info`;

/**
 * A worker's connection is `patient`: a command waits out an outage or a refusal, so work that is done is
 * never dropped. A gateway's is not, so that it can answer 503 at once.
 */
export async function connectRedis(
  url: string | undefined,
  patient: boolean,
  logger: Warner,
): Promise<Redis> {
  if (!url)
    throw new SetupError(
      'REDIS_URL is not set. Set it or CREWLINE_REDIS_URL, or use `crewline up`, which brings its own Redis.',
    );
  let hasConnected = false;
  const retryStrategy = (attempt: number) => Math.min(attempt * 100, 1_000);
  const options: RedisOptions = {
    lazyConnect: true,
    connectTimeout: 5_000,
    retryStrategy,
    sentinelRetryStrategy: (attempt) => (hasConnected ? retryStrategy(attempt) : null),
    ...(patient
      ? {
          maxRetriesPerRequest: null,
          socketTimeout: SILENCE_MS.patient,
          reconnectOnError: resendIfRefused(logger),
        }
      : {
          maxRetriesPerRequest: 0,
          enableOfflineQueue: false,
          socketTimeout: SILENCE_MS.impatient,
          // After a failover the same name leads to the new primary.
          reconnectOnError: ({ message }) => /\bREADONLY\b/.test(message),
        }),
  };
  const sentinels = sentinelOptions(url);
  const redis = sentinels ? new Redis({ ...options, ...sentinels }) : new Redis(url, options);
  redis.on('connect', () => gatherWrites(redis.stream));
  try {
    await firstConnection(redis);
    hasConnected = true;
  } catch (error) {
    redis.disconnect();
    const where = url.startsWith('/') ? url : new URL(url).host;
    throw new SetupError(
      `Redis at ${where} cannot be used (${errorMessage(error)}). Start it, or fix REDIS_URL (or CREWLINE_REDIS_URL, if that is set).`,
    );
  }
  logOutages(redis, logger);

  await requireUsableRedis(redis).catch((error: unknown) => {
    redis.disconnect();
    throw asSetupError(error);
  });
  return redis;
}

/** The commands of one turn of the event loop leave in one write, which spares both ends a system call for each. */
function gatherWrites(socket: Redis['stream']): void {
  const write = socket.write.bind(socket);
  socket.write = (chunk: string | Uint8Array) => {
    if (socket.writableCorked === 0) {
      socket.cork();
      setImmediate(() => socket.uncork());
    }
    return write(chunk);
  };
}

async function requireUsableRedis(redis: Redis): Promise<void> {
  const info = await redis.info();
  await redis.publish(keys.cancelChannel, '');
  await redis.eval('return 0', 1, keys.format);
  const policy = /maxmemory_policy:(\S+)/.exec(info)?.[1];
  if (policy && policy !== 'noeviction') {
    throw new SetupError(
      `This Redis evicts keys (${policy}), which loses jobs. Set maxmemory-policy to noeviction.`,
    );
  }
  const mark = await redis.get(keys.format);
  if (mark !== null) checkStoredFormat(mark, "Redis's data");
}

function asSetupError(error: unknown): unknown {
  const said = errorMessage(error);
  if (/^(MOVED|CLUSTERDOWN)\b/.test(said))
    return new SetupError(
      'This Redis is a node of a sharded cluster, which Crewline cannot use. Give it a Redis with one primary.',
    );
  return said.startsWith('NOPERM')
    ? new SetupError(`Redis's user lacks a permission (${said}). Give it: ${PERMISSIONS}`)
    : error;
}

function resendIfRefused(logger: Warner) {
  let warnedAt = 0;
  return ({ message }: Error) => {
    if (!REFUSAL.test(message)) return false;
    if (Date.now() - warnedAt > 60_000) {
      warnedAt = Date.now();
      logger.warn(`Redis refuses a command, which will be sent until it is taken: ${message}`);
    }
    return RECONNECT_AND_RESEND;
  };
}

function firstConnection(redis: Redis): Promise<void> {
  return new Promise((resolve, reject) => {
    redis.on('error', reject);
    // A Redis that is loading its data answers, and is worth waiting for; a mute port is not.
    const timer = setTimeout(() => reject(new Error('no answer in 30 s')), 30_000).unref();
    redis
      .connect()
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

function logOutages(redis: Redis, logger: Warner): void {
  let isDown = false;
  redis.on('error', (error: Error) => {
    if (!isDown) logger.warn(`Redis is unreachable, and will be tried until it answers: ${error.message}`);
    isDown = true;
  });
  redis.on('ready', () => {
    if (isDown) logger.warn('Redis answers again');
    isDown = false;
  });
}

/** Whether an error means that Redis is away or cannot take a write, rather than that we are wrong. */
export function isRedisOutage(error: unknown): boolean {
  return REFUSAL.test(errorMessage(error)) || ABSENCE.test(errorMessage(error));
}

/** A second connection, for commands that block. The first one reports outages. */
export async function duplicate(redis: Redis): Promise<Redis> {
  const copy = redis.duplicate({
    maxRetriesPerRequest: null,
    enableOfflineQueue: true,
    socketTimeout: SILENCE_MS.patient,
  });
  copy.on('error', () => {});
  await copy.connect();
  return copy;
}
