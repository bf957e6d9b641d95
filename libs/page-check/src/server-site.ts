import { freePort, isListening, printedPorts, spawnProcessGroup } from '@crewline/programs';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { SiteError, type Site } from './site.ts';

const START_TIMEOUT_MS = 60_000;
/** A server that the same command started in the background has been starting for a while already. */
const RUNNING_TIMEOUT_MS = 15_000;
const KEPT_OUTPUT = 2000;

/** Takes `3000`, `:3000/about`, `localhost:3000` and whole URLs. Null for anything else. */
export function serverAddress(page: string): URL | null {
  const [, port, path = ''] = /^(?:localhost:|127\.0\.0\.1:|:)?(\d{2,5})(\/.*)?$/.exec(page) ?? [];
  const address = port ? `http://localhost:${port}${path}` : page.replace('//0.0.0.0', '//localhost');
  return /^https?:\/\//.test(address) && URL.canParse(address) ? new URL(address) : null;
}

const portOf = (url: URL) => Number(url.port || (url.protocol === 'https:' ? 443 : 80));

async function firstToListen(candidates: () => URL[], timeoutMs: number): Promise<URL | null> {
  for (const deadline = performance.now() + timeoutMs; performance.now() < deadline; await setTimeout(50)) {
    for (const url of candidates())
      if (await isListening(url.hostname.replace(/^\[|\]$/g, ''), portOf(url))) return url;
  }
  return null;
}

export async function awaitServer(url: URL): Promise<Site> {
  if (!(await firstToListen(() => [url], RUNNING_TIMEOUT_MS))) {
    throw new SiteError(
      `nothing listens at ${url.host}. Give the command that starts the server with --serve`,
    );
  }
  return { url: url.href, root: url.origin, isStatic: false, hasPackages: false, close: async () => {} };
}

/** `page` is a URL or port, or else a path on whichever port the server takes from $PORT or prints. */
export async function startServer(command: string, page: string, cwd: string): Promise<Site> {
  const stated = serverAddress(page);
  const wanted = stated ?? new URL(page, `http://localhost:${await freePort()}`);
  const env = { ...process.env, PORT: String(portOf(wanted)) };
  const server = spawnProcessGroup([process.env.SHELL ?? '/bin/sh', '-c', command], {
    env,
    cwd,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const closed = once(server, 'exit');
  let output = '';
  for (const stream of [server.stdout, server.stderr]) {
    stream?.on('data', (chunk) => (output = stripVTControlCharacters(output + chunk).slice(-KEPT_OUTPUT)));
  }

  async function close(): Promise<void> {
    try {
      if (server.pid !== undefined) process.kill(-server.pid, 'SIGKILL');
    } catch {
      // It has ended already.
    }
    await closed;
    for (const stream of server.stdio) stream?.destroy();
  }

  const printed = () =>
    printedPorts(output).flatMap(
      (port) => serverAddress(`${port}${wanted.pathname}${wanted.search}${wanted.hash}`) ?? [],
    );
  const failure = (what: string) =>
    new SiteError(`the server ${what}. It printed:\n${output.trim() || '(nothing)'}`);
  try {
    const url = await firstToListen(() => {
      // Status 0 may be a launcher that left the server in the background.
      const status = server.exitCode ?? server.signalCode;
      if (status) throw failure(`ended with ${status} before it listened`);
      return stated ? [stated] : [wanted, ...printed()];
    }, START_TIMEOUT_MS);
    if (!url) throw failure(`did not listen on port ${portOf(wanted)} within ${START_TIMEOUT_MS / 1000} s`);
    return { url: url.href, root: url.origin, isStatic: false, hasPackages: false, close };
  } catch (error) {
    await close();
    throw error;
  }
}
