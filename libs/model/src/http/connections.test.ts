import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { noUsage } from '@crewline/contracts';
import { freePort } from '@crewline/testing';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { answer, delta, DONE, finish, fragment, frames, refuse, says, stream } from '../testing/replies.ts';
import { attempt, outcomeOf, TEST_KEY, testEndpoint } from '../testing/test-endpoint.ts';

const half = delta({ content: 'Half' });
const within = (limits) => ({
  endpoint: { timeouts: { firstTokenMs: 60_000, gapMs: 60_000, totalMs: 60_000, ...limits } },
});
const thenReset =
  (...events) =>
  (response) =>
    response.write(frames(...events), () => response.destroy());

/** Sends the first text, and then the second again and again. */
const endless = (first, repeated) => (response) => {
  response.write(first);
  const timer = setInterval(() => response.write(repeated), 5);
  response.on('close', () => clearInterval(timer));
};

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

describe('a reply that does not arrive whole', () => {
  it.each([
    ['ends with no finish reason', stream(fragment({ index: 0 }, 'list_files', '{}'))],
    ['is reset', thenReset(half)],
    ['is reset, though every chunk says stop', thenReset(delta({ content: 'Half' }, 'stop'))],
    ['has an event that is not JSON', stream(half, 'data: {"choices":[{"del\n\n', finish('stop'), DONE)],
  ])('is sent again, and paid for, when it %s', async (_, responder) => {
    expect(await attempt(responder)).toMatchObject({
      outcome: { kind: 'resend' },
      usage: { requests: 1, estimated: true },
    });
  });

  it.each([
    ['is empty', stream()],
    ['holds only the end mark', stream(DONE)],
    ['is half a JSON body', answer(200, '{"choices":[{"mess')],
    ['has no headers', (response) => response.destroy()],
  ])('is sent again when it %s', async (_, responder) => {
    expect(await attempt(responder)).toMatchObject({ outcome: { kind: 'resend' }, usage: noUsage });
  });

  it('names the address when nothing listens there', async () => {
    const endpoint = { baseUrl: `http://127.0.0.1:${await freePort()}/v1` };
    expect(outcomeOf('resend', await attempt(says('Hi'), { endpoint })).message).toMatch(
      /127\.0\.0\.1.*ECONNREFUSED/,
    );
  });

  it('stops reading a reply or an error that never ends', async () => {
    const flood = frames(delta({ content: 'x'.repeat(500_000) }));
    expect(outcomeOf('correct', await attempt(endless('', flood))).message).toContain('limit');
    const result = await attempt((response) => endless('', flood)(response.writeHead(503)));
    expect(outcomeOf('resend', result).message.length).toBeLessThan(600);
  });
});

describe('time limits', () => {
  it.each([
    ['no headers', () => {}, { firstTokenMs: 50 }, 'first token'],
    ['only comments', endless('', ': keep-alive\n\n'), { firstTokenMs: 50 }, 'first token'],
    ['only blank lines', endless('', '\n'), { firstTokenMs: 50 }, 'first token'],
    [
      'only a role',
      endless('', frames(delta({ role: 'assistant' }))),
      { firstTokenMs: 80, gapMs: 1 },
      'first token',
    ],
    ['comments after a token', endless(frames(half), ': keep-alive\n\n'), { gapMs: 50 }, 'stalled'],
    ['tokens without end', endless('', frames(half)), { totalMs: 50 }, 'did not finish'],
  ])('end a call that gets %s', async (_, responder, limits, words) => {
    expect(outcomeOf('resend', await attempt(responder, within(limits))).message).toContain(words);
  });

  it('count the gap from the latest chunk, and may be longer than five minutes', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    const minutes = (count) => count * 60_000;
    let open;
    const next = () => {
      vi.advanceTimersByTime(minutes(20));
      open.write(frames(++chunks < 4 ? half : DONE));
    };
    let chunks = 0;
    const responder = (response) => {
      open = response;
      next();
    };
    const limits = within({ firstTokenMs: minutes(30), gapMs: minutes(30), totalMs: Infinity });
    const result = await attempt(responder, { ...limits, onText: () => setImmediate(next) });
    expect(outcomeOf('reply', result).entry.content).toBe('HalfHalfHalf');
  });
});

describe('the connection', () => {
  it('is not waited for after the end mark, nor needed after a closing chunk', async () => {
    expect((await attempt((response) => response.write(frames(half, DONE)))).outcome.kind).toBe('reply');
    expect((await attempt(thenReset(half, finish('stop')))).outcome.kind).toBe('reply');
  });

  it('is closed by an abort, and what was generated is counted', async () => {
    const controller = new AbortController();
    let closed: Promise<unknown> | undefined;
    await using endpoint = await testEndpoint((response) => {
      closed = once(response, 'close');
      response.write(frames(half));
    });
    const result = await endpoint.call({ signal: controller.signal, onText: () => controller.abort() });
    expect(result).toMatchObject({ outcome: { kind: 'aborted' }, usage: { requests: 1, outputTokens: 1 } });
    await closed;
    expect(await endpoint.call({ signal: controller.signal })).toMatchObject({
      outcome: { kind: 'aborted' },
      usage: noUsage,
    });
    expect(endpoint.requests).toHaveLength(1);
  });

  it('carries one request for each call, and is used again', async () => {
    await using endpoint = await testEndpoint(refuse(500, 'Down'), refuse(429, 'Slow'), says('Hi'));
    for (let count = 0; count < 10; count++) await endpoint.call();
    expect(endpoint.requests).toHaveLength(10);
    expect(new Set(endpoint.requests.map(({ clientPort }) => clientPort)).size).toBeLessThan(4);
  });

  it('goes through the proxy that the environment names', async () => {
    vi.resetModules();
    const fresh = await import('../testing/test-endpoint.ts');
    await using endpoint = await fresh.testEndpoint(says('Hi'));
    const { port } = new URL(endpoint.origin);
    let tunnels = 0;
    const proxy = createServer((socket) =>
      socket.once('data', () => {
        tunnels++;
        socket.write('HTTP/1.1 200 OK\r\n\r\n');
        pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});
      }),
    );
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());
    vi.stubEnv('http_proxy', `http://127.0.0.1:${proxy.address().port}`);
    vi.stubEnv('no_proxy', '');
    // The same server, under a spelling that does not count as local.
    const result = await endpoint.call({ endpoint: { baseUrl: `http://[::ffff:127.0.0.1]:${port}/v1` } });
    expect([result.outcome.kind, tunnels]).toEqual(['reply', 1]);
  });

  it("takes nothing from the environment's OpenAI settings, and no proxy for a local server", async () => {
    await using proxy = await testEndpoint(says('Proxied'));
    for (const name of ['OPENAI_API_KEY', 'OPENAI_ORG_ID', 'OPENAI_PROJECT_ID']) vi.stubEnv(name, 'leak');
    vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'x-extra: leak\nauthorization: leak\nuser-agent: leak');
    vi.stubEnv('http_proxy', proxy.origin);
    vi.resetModules();
    const fresh = await import('../testing/test-endpoint.ts');
    await using endpoint = await fresh.testEndpoint(says('Hi'));
    await endpoint.call();
    await endpoint.call({ endpoint: { apiKey: '' }, basePath: '/v1?api-version=1' });
    expect(JSON.stringify(endpoint.requests)).not.toContain('leak');
    expect(endpoint.requests.map(({ path, headers }) => [path, headers.authorization])).toEqual([
      ['/v1/chat/completions', `Bearer ${TEST_KEY}`],
      ['/v1/chat/completions?api-version=1', undefined],
    ]);
  });
});
