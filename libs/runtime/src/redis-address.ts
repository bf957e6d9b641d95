import type { RedisOptions } from 'ioredis';
import { unescape } from 'node:querystring';

const SENTINEL_PORT = 26_379;

/** The options for `redis+sentinel://USER:PASSWORD@HOST:PORT/NAME/DB?sentinel=HOST:PORT&sentinelPassword=…`. */
export function sentinelOptions(address: string): RedisOptions | null {
  if (!/^rediss?\+sentinel:/.test(address)) return null;
  const url = new URL(address);
  const [name = '', db = '0'] = url.pathname
    .split('/')
    .slice(1)
    .map((part) => unescape(part));
  const others = url.searchParams.getAll('sentinel').map((host) => new URL(`redis://${host}`));
  const tls = url.protocol.startsWith('rediss') ? {} : undefined;
  return {
    name,
    db: Number(db),
    sentinels: [url, ...others].map(({ hostname, port }) => ({
      host: hostname.replace(/^\[|\]$/g, ''),
      port: Number(port) || SENTINEL_PORT,
    })),
    username: unescape(url.username) || undefined,
    password: unescape(url.password) || undefined,
    sentinelPassword: url.searchParams.get('sentinelPassword') ?? undefined,
    tls,
    sentinelTLS: tls,
    enableTLSForSentinelMode: !!tls,
    sentinelCommandTimeout: 5_000,
    // An old primary that is only cut off from the sentinels still answers, and all that it takes is lost.
    failoverDetector: true,
  };
}
