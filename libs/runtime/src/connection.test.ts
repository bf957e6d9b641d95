import { ensureProgram } from '@crewline/programs';
import { freePort, temporaryFolder, TestRedis, until } from '@crewline/testing';
import { Redis } from 'ioredis';
import { spawn } from 'node:child_process';
import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { connectRedis } from './connection.ts';

const connect = (url) => connectRedis(url, false, { warn() {} });

test('a user without a permission is told which to give, and those are enough to start', async () => {
  const server = await TestRedis.start();
  const admin = new Redis(server.url);
  onTestFinished(() => (admin.disconnect(), server.stop()));
  async function connectWith(rules) {
    await admin.acl('SETUSER', 'limited', 'reset', 'on', '>secret', ...rules.split(' '));
    (
      await connect(Object.assign(new URL(server.url), { username: 'limited', password: 'secret' }).href)
    ).disconnect();
  }
  const messages = [];
  for (const rules of ['~* +@all', '~* &* +@all -info', '~* &* +@all -@scripting', '~other:* &* +@all'])
    messages.push(await connectWith(rules).catch(({ message }) => message));
  expect(messages).toEqual(
    Array(4).fill(expect.stringMatching(/^Redis's user lacks a permission \(NOPERM.*$/)),
  );
  await connectWith(messages[0].split('Give it: ')[1]);
});

test('a node of a cluster is refused in one line', async () => {
  const [{ path, env }, port, busPort, folder] = [
    await ensureProgram('redis'),
    await freePort(),
    await freePort(),
    temporaryFolder(),
  ];
  const settings = {
    bind: '127.0.0.1',
    port,
    'cluster-port': busPort,
    'cluster-enabled': 'yes',
    dir: folder,
  };
  const node = spawn(
    path,
    Object.entries(settings).flatMap(([name, value]) => [`--${name}`, `${value}`]),
    { env, stdio: 'ignore' },
  );
  onTestFinished(() => (node.kill('SIGKILL'), rmSync(folder, { recursive: true, force: true })));
  const refusal = () =>
    connect(`redis://127.0.0.1:${port}`).catch(({ message }) => !message.includes('ECONNREFUSED') && message);
  expect(await until(refusal)).toMatch(/^This Redis is a node of a sharded cluster.*$/);
});
