import { ensureProgram, spawnWithLifeline } from '@crewline/programs';
import { freePort, Started, temporaryFolder } from '@crewline/testing';
import { Redis } from 'ioredis';
import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { connectRedis } from './connection.ts';

const connect = (url) => connectRedis(url, false, { warn() {} });

/** Returns its host and port. */
async function startRedis(given = {}) {
  const settings = { bind: '127.0.0.1', port: await freePort(), dir: temporaryFolder(), ...given };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, `${value}`]);
  const server = new Started(spawnWithLifeline(await ensureProgram('redis'), args));
  onTestFinished(() => server.stop('SIGKILL').then(() => rmSync(settings.dir, { recursive: true })));
  await server.printed(/ready to accept conn/i);
  return `127.0.0.1:${settings.port}`;
}

test('a user without a permission is told which to give, and those are enough to connect', async () => {
  const host = await startRedis();
  const admin = new Redis(`redis://${host}`);
  onTestFinished(() => admin.disconnect());
  async function connectWith(rules) {
    await admin.acl('SETUSER', 'limited', 'reset', 'on', '>secret', ...rules.split(' '));
    (await connect(`redis://limited:secret@${host}`)).disconnect();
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
  const host = await startRedis({ 'cluster-port': await freePort(), 'cluster-enabled': 'yes' });
  await expect(connect(`redis://${host}`)).rejects.toThrow(/^This Redis is a node of a sharded cluster.*$/);
});
