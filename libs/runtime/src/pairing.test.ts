import { ROOT, temporaryFolder, TestRedis } from '@crewline/testing';
import { DataFolder } from '@crewline/workspace';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { connectRedis, keys, Pairing, pruneLeftovers } from './index.ts';

const fixture = JSON.parse(readFileSync(join(ROOT, 'tests/fixtures/format-1.json'), 'utf8'));
const server = await TestRedis.start();
const redis = await connectRedis(server.url, true, console);
beforeEach(() => redis.flushall());
afterAll(async () => {
  redis.disconnect();
  await server.stop();
});

function newFolder(...jobIds) {
  const folder = temporaryFolder();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const id of jobIds) mkdirSync(join(folder, 'jobs', id), { recursive: true });
  return folder;
}
const pairingOf = (folder) => new Pairing(redis, new DataFolder(folder));
const faultOf = async (folder) => (await pairingOf(folder).check())?.kind ?? null;
const idOf = (folder) => new DataFolder(folder).id();

async function expectPaired(folder) {
  expect(await faultOf(folder)).toBeNull();
  expect(await redis.get(keys.storeId)).toEqual(expect.any(String));
  expect(await idOf(folder)).toBe(await redis.get(keys.storeId));
}

test('services that start at once on fresh stores agree on one id', async () => {
  const folder = newFolder();
  expect(await Promise.all([1, 2, 3, 4, 5].map(() => faultOf(folder)))).toEqual(Array(5).fill(null));
  await expectPaired(folder);
});

test('of several fresh folders that meet a fresh Redis at once, one wins', async () => {
  const faults = await Promise.all([1, 2, 3].map(() => faultOf(newFolder())));
  expect(faults.filter((fault) => fault === null)).toHaveLength(1);
});

test.for(['the-first-write\n', ''])(
  'a kill that left the id %j in the folder alone does no harm',
  async (id) => {
    const folder = newFolder();
    writeFileSync(join(folder, 'store-id'), id);
    expect(await faultOf(folder)).toBeNull();
    await expectPaired(folder);
  },
);

test("an empty folder and another Redis's folder are strangers, and are left as they are", async () => {
  const [own, empty, other] = [newFolder(), newFolder(), newFolder()];
  writeFileSync(join(other, 'store-id'), 'other');
  await expectPaired(own);
  expect([await faultOf(empty), await faultOf(other)]).toEqual(['folder missing', 'strangers']);
  expect([readdirSync(empty), await idOf(other)]).toEqual([[], 'other']);
  await expect(pruneLeftovers(pairingOf(other), { before: Infinity, dryRun: false })).rejects.toThrow(
    /another Redis/,
  );
});

test('a gateway that cannot write the id starts, and leaves the pairing to an executor', async () => {
  const folder = newFolder();
  // File modes would not stop root.
  mkdirSync(join(folder, 'store-id.lock'));
  expect(await faultOf(folder)).toBeNull();
  expect(await redis.get(keys.storeId)).toBeNull();
  rmSync(join(folder, 'store-id.lock'), { recursive: true });
  await expectPaired(folder);
});

test('a full Redis holds up no start, before the pairing or after it', async () => {
  const folder = newFolder();
  const limit = (bytes) => redis.config('SET', 'maxmemory', bytes);
  onTestFinished(() => limit('0'));
  await limit('1');
  expect(await faultOf(folder)).toBeNull();
  await limit('0');
  await expectPaired(folder);
  await limit('1');
  await expectPaired(folder);
});

test('prune keeps the journal of a conversation that Redis has lost', async () => {
  const { finished, conversation } = fixture.ids;
  const folder = newFolder(finished, `${conversation}/journal`);
  const pruned = await pruneLeftovers(pairingOf(folder), { before: Date.now() + 1_000, dryRun: false });
  expect(pruned.map(({ id }) => id)).toEqual([finished]);
  expect(readdirSync(join(folder, 'jobs'))).toEqual([conversation]);
});

describe('stores from before there were ids', () => {
  const loadRedis = () => Promise.all(fixture.redis.map(([name, ...args]) => redis.call(name, args)));

  test('are adopted, though an empty folder and a stranger came first', async () => {
    await loadRedis();
    expect(await faultOf(newFolder())).toBe('folder missing');
    expect(await faultOf(newFolder('job_01manskxtnfk0rsrcb3d8w4w4k'))).toBe('strangers');
    await expectPaired(newFolder(...Object.values(fixture.ids)));
  });

  test('are not paired with an empty Redis', async () => {
    expect(await faultOf(newFolder(fixture.ids.finished))).toBe('redis missing');
    expect(await redis.dbsize()).toBe(0);
  });

  test('lose to prune only the finished jobs that are old enough, when their folder is gone', async () => {
    await loadRedis();
    const prune = (before) => pruneLeftovers(pairingOf(newFolder()), { before, dryRun: false });
    const { createdAt } = JSON.parse(fixture.files[`data/jobs/${fixture.ids.finished}/state.json`].text);
    expect(await prune(createdAt - 60_000)).toEqual([]);
    expect(await prune(createdAt + 60_000)).toEqual([{ id: fixture.ids.finished, bytes: 0 }]);
    expect(await redis.zrange(keys.index(null, null), '0', '-1')).toHaveLength(2);
  });
});
