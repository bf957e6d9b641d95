import { afterEach, expect, test } from 'vitest';
import { Api } from './api.ts';
import { ForgeError } from './index.ts';
import { COMMIT, refuse, TOKEN } from './test-server.ts';
import { serve, startStandIn, stopServers, wanted } from './test-stand-ins.ts';

afterEach(stopServers);

const failureOf = (call: Promise<unknown>) =>
  call.then(
    () => expect.unreachable(),
    (error: ForgeError) => error,
  );

test.each([
  [null, refuse(401, 'Requires authentication'), /No token is set.*`repo` scope/, false],
  [null, refuse(404, 'Not Found'), /set a token if the repository is private/, false],
  [TOKEN, refuse(401, `Bad credentials: ${TOKEN}`), /\[token\].*wrong, expired or revoked/, false],
  [
    TOKEN,
    { status: 403, body: { error: 'insufficient_scope' } },
    /insufficient_scope.*The token needs/,
    false,
  ],
  [TOKEN, refuse(403, 'You have exceeded a secondary rate limit'), /rate limit is reached/, true],
  [TOKEN, { status: 502, body: '<html>Bad gateway</html>' }, /with 502\. Retry later/, true],
  [TOKEN, { body: '<html>Sign in</html>' }, /is not JSON. Check the forge's address/, false],
  [TOKEN, { body: { login: 3 } }, /unexpected login/, false],
  [TOKEN, { status: 302, headers: { location: '/again' } }, /redirects \/user too many times/, false],
])('a failure names its cause and its fix (%#)', async (token, reply, message, isTemporary) => {
  const { forge, server } = await startStandIn('github', token);
  server.intercept = () => reply;
  const error = await failureOf(forge.ownUser());
  expect(error).toBeInstanceOf(ForgeError);
  expect(error).toMatchObject({ message: expect.stringMatching(message), isTemporary });
  expect(error.message).not.toContain(TOKEN);
});

test.each([
  ['github', 403, 'x-ratelimit'],
  ['gitlab', 429, 'ratelimit'],
] as const)('a rate limit of %s says how long to wait', async (kind, status, prefix) => {
  const { forge, server } = await startStandIn(kind);
  const reset = String(Math.round(Date.now() / 1000) + 600);
  const headers = { [`${prefix}-remaining`]: '0', [`${prefix}-reset`]: reset };
  server.intercept = () => ({ status, headers, body: 'Retry later' });
  const error = await failureOf(forge.ownUser());
  expect(error.isTemporary).toBe(true);
  expect(error.retryAfterMs).toBeGreaterThan(500_000);
  expect(error.retryAfterMs).toBeLessThan(601_000);
});

test('Retry-After is passed on', async () => {
  const { forge, server } = await startStandIn('github');
  server.intercept = () => ({ status: 429, headers: { 'retry-after': '7' } });
  expect(await failureOf(forge.ownUser())).toMatchObject({ isTemporary: true, retryAfterMs: 7000 });
});

test('another origin gets no token: a log is fetched from it without one, and nothing else is', async () => {
  const [{ forge, server }, other] = [await startStandIn('github'), await serve()];
  other.intercept = () => ({ body: 'the stored log' });
  const moved = { status: 302, headers: { location: `${other.url}/there` } };
  server.intercept = ({ url }) => (/logs$|user$/.test(url.pathname) ? moved : undefined);
  await expect(forge.ownUser()).rejects.toThrow(`redirects to ${other.url}`);
  expect(await forge.failedChecks(COMMIT)).toContain('the stored log');
  expect(other.received.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test('a list without end is given up', async () => {
  const { forge, server } = await startStandIn('github');
  server.intercept = () => ({ headers: { link: `<${server.url}>; rel="next"` }, body: [] });
  await expect(forge.putPullRequest(wanted)).rejects.toThrow(/more .* than can be read/);
});

test('a server that is silent or gone is a temporary failure', async () => {
  const server = await serve();
  server.intercept = () => 'never';
  const api = new Api({
    name: 'GitHub',
    url: server.url,
    token: null,
    tokenNeeds: '',
    pageSize: {},
    timeoutMs: 200,
  });
  expect(await failureOf(api.logEnd('/log'))).toMatchObject({
    message: expect.stringContaining('no answer in 0.2 s'),
    isTemporary: true,
  });
  server.stop();
  expect(await failureOf(api.logEnd('/log'))).toMatchObject({ isTemporary: true });
});

test("an abort ends a request with the signal's reason", async () => {
  const [controller, reason] = [new AbortController(), new Error('Cancelled')];
  const { forge, server } = await startStandIn('github', TOKEN, controller.signal);
  server.intercept = () => {
    controller.abort(reason);
    return 'never';
  };
  await expect(forge.ownUser()).rejects.toBe(reason);
});
