// Node's fetch ignores HTTPS_PROXY, so requests go through undici. It is loaded at the first call, since it would
// slow every start.
import type { Agent, Dispatcher, RequestInit } from 'undici';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\]|0\.0\.0\.0)$/;

/** Returns what chooses the connections for an address: the environment's proxy, unless it is this machine's. */
export function connectionPool(options: Agent.Options = {}): (url: URL) => Promise<Dispatcher> {
  let direct: Promise<Dispatcher> | undefined;
  let proxied: Promise<Dispatcher> | undefined;
  return ({ hostname }) =>
    LOOPBACK.test(hostname)
      ? (direct ??= import('undici').then(({ Agent }) => new Agent(options)))
      : (proxied ??= import('undici').then(({ EnvHttpProxyAgent }) => new EnvHttpProxyAgent(options)));
}

export const dispatcherFor = connectionPool();

export async function proxiedFetch(url: string, init: RequestInit) {
  const { fetch } = await import('undici');
  return fetch(url, { ...init, dispatcher: await dispatcherFor(new URL(url)) });
}
