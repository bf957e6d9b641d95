// How hidden tests drive an HTTP service that takes its port from PORT.
import { listenOnLoopback } from '@crewline/programs';
import { execa } from 'execa';
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { eventually } from './eventually.ts';
import { complaintIn, type CommandLine } from './program.ts';

export interface Answer {
  status: number;
  json: unknown;
}

export function bodyOf({ status, json }: Answer, expected = 200): unknown {
  assert.equal(status, expected, `Expected ${expected}, got ${status} ${JSON.stringify(json)}`);
  return json;
}

export async function startServer([file, ...args]: CommandLine, env: Record<string, string> = {}) {
  const holder = createServer();
  const port = await listenOnLoopback(holder);
  await once(holder.close(), 'close');
  const server = execa(file, args, { env: { ...env, PORT: String(port) }, reject: false });
  let ending: string | undefined;
  void server.then(({ stderr }) => (ending = `The server ended: ${complaintIn(stderr)}`));
  const origin = `http://127.0.0.1:${port}`;
  await eventually(async () => ending ?? fetch(origin, { method: 'HEAD' }), 60_000);
  if (ending) throw new Error(ending);
  return {
    origin,
    /** A string is sent as it is, and any other body as JSON. */
    async ask(method: string, path: string, body?: unknown, headers = {}): Promise<Answer> {
      const response = await fetch(origin + path, {
        method,
        headers: { 'content-type': 'application/json', ...headers },
        body: typeof body === 'string' ? body : JSON.stringify(body),
      });
      const text = await response.text();
      return { status: response.status, json: text ? JSON.parse(text) : undefined };
    },
    async [Symbol.asyncDispose]() {
      server.kill();
      await server;
    },
  };
}
