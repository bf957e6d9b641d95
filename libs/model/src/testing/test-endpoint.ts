import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { HistoryEntry, ModelEndpoint, ToolSpec } from '@crewline/contracts';
import * as z from 'zod';
import { callModel, type ModelAttempt, type ModelOutcome, type ModelRequest } from '../index.ts';

export const TEST_KEY = 'test-key-4f9a1c77e2';

export interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  body: Record<string, unknown>;
  clientPort: number | undefined;
}

export type Responder = (response: ServerResponse, received: Received) => unknown;
type Overrides = Partial<Omit<ModelRequest, 'endpoint'>> & {
  endpoint?: Partial<ModelEndpoint>;
  basePath?: string;
};

export function spec(name: string, shape: z.ZodRawShape): ToolSpec {
  const parameters = z.toJSONSchema(z.object(shape), { io: 'input' });
  return { name, description: `Does ${name}.`, parameters, isBuiltIn: true };
}

const tools = [
  spec('read_file', { path: z.string(), limit: z.number().int().positive().optional() }),
  spec('write_file', { path: z.string(), content: z.string() }),
  spec('list_files', {}),
];

/** A loopback server that answers with each responder in turn, and then keeps to the last. */
export async function testEndpoint(...responders: Responder[]) {
  const requests: Received[] = [];
  const server = createServer((request, response) => {
    const chunks: Buffer[] = [];
    request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.on('end', () => {
      const body: Record<string, unknown> = JSON.parse(Buffer.concat(chunks).toString());
      const received = {
        path: request.url ?? '',
        headers: request.headers,
        body,
        clientPort: request.socket.remotePort,
      };
      const responder = responders[requests.length] ?? responders.at(-1);
      requests.push(received);
      responder?.(response, received);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${z.object({ port: z.number() }).parse(server.address()).port}`;
  const timeouts = { firstTokenMs: 60_000, gapMs: 60_000, totalMs: 60_000 };

  return {
    origin,
    requests,
    call: ({ endpoint, basePath = '/v1', ...rest }: Overrides = {}) =>
      callModel({
        endpoint: { baseUrl: origin + basePath, apiKey: TEST_KEY, model: 'm', timeouts, ...endpoint },
        profile: {},
        system: 'Be brief.',
        history: [{ role: 'user', content: 'Go.' }],
        tools,
        signal: new AbortController().signal,
        ...rest,
      }),
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

/** One call against an endpoint of its own. */
export async function attempt(responder: Responder, overrides?: Overrides): Promise<ModelAttempt> {
  await using endpoint = await testEndpoint(responder);
  return await endpoint.call(overrides);
}

/** The outcome, which must be of this kind. */
export function outcomeOf<Kind extends ModelOutcome['kind']>(kind: Kind, { outcome }: ModelAttempt) {
  if (outcome.kind !== kind) throw new Error(`Expected ${kind}, got ${JSON.stringify(outcome)}`);
  return outcome as Extract<ModelOutcome, { kind: Kind }>;
}

/** The history after a reply and its results, as it reads when it comes back from storage. */
export function historyAfter(replied: ModelAttempt): HistoryEntry[] {
  const { entry } = outcomeOf('reply', replied);
  const results = entry.calls.map(({ id }) => ({ role: 'tool', callId: id, ok: true, content: 'ok' }));
  return JSON.parse(JSON.stringify([{ role: 'user', content: 'Go.' }, entry, ...results]));
}
