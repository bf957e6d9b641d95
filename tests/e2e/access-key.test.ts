import { runCli, TestStack } from '@crewline/testing';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';

const stack = await TestStack.start({ services: [], env: { CREWLINE_PORT: '0' } });
afterAll(() => stack.stop());

const startGateway = async (env = {}) => (await stack.addGateway(env)).url;
const statusAt = async (url, headers) => (await fetch(url, { headers })).status;
const cli = (args, env) => runCli(args, { cwd: stack.folder, env: { ...stack.env, ...env } });
const urls = await Promise.all([startGateway(), startGateway(), startGateway()]);

test('gateways that start at once make one private key, which a later one keeps, and none logs it', async () => {
  const path = join(stack.dataFolder, 'access-key');
  const key = readFileSync(path, 'utf8').trim();
  for (const url of [...urls, await startGateway()])
    expect(await statusAt(`${url}/v1/jobs`, { authorization: `Bearer ${key}` })).toBe(200);
  expect([statSync(stack.dataFolder).mode & 0o777, statSync(path).mode & 0o777]).toEqual([0o700, 0o600]);
  expect(readdirSync(stack.dataFolder).filter((name) => name.includes('key'))).toEqual(['access-key']);
  expect(stack.processes.map(({ started }) => started.stdout + started.stderr).join()).not.toContain(key);
  expect((await cli(['key'])).stdout).toBe(`${key}\n`);
});

test.each(['/v1/jobs', '/v1/conversations', '/v1/messages', '/v1/workers', '/metrics'])(
  '%s answers 401 to a caller on this machine who has no key',
  async (path) => expect(await statusAt(urls[0] + path)).toBe(401),
);

test('keys that are set replace the generated one', async () => {
  const url = await startGateway({ CREWLINE_ACCESS_KEYS: 'team:key-of-team' });
  expect(await statusAt(`${url}/v1/jobs`, stack.headers)).toBe(401);
});

test.each(['127.0.0.1', 'localhost'])(
  'the CLI signs in at the gateway of its data folder on %s',
  async (host) => {
    const { status, stderr } = await cli(['jobs'], { CREWLINE_URL: urls[0].replace('127.0.0.1', host) });
    expect(status, stderr).toBe(0);
  },
);

test("another server on loopback gets no key, even if it passes on the gateway's answers", async () => {
  const seen = [];
  const relay = createServer(async ({ url, headers }, response) => {
    seen.push(headers);
    const challenge = { 'crewline-challenge': headers['crewline-challenge'] ?? '' };
    const answer = await fetch(urls[0] + url, { headers: challenge });
    response.writeHead(answer.status, [...answer.headers].flat()).end(await answer.text());
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void relay.close());

  const { status, stderr } = await cli(['jobs'], {
    CREWLINE_URL: `http://127.0.0.1:${relay.address().port}`,
  });
  expect([status, stderr]).toEqual([2, expect.stringContaining('CREWLINE_ACCESS_KEY')]);
  expect(seen).not.toEqual([]);
  expect(JSON.stringify(seen)).not.toContain(stack.accessKey);
});
