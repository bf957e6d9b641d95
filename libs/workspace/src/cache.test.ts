import { temporaryFolder } from '@crewline/testing';
import { mkdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Cache } from './cache.ts';

const MB = 1024 ** 2;

async function cacheWith(...names) {
  const cache = new Cache(temporaryFolder());
  onTestFinished(() => rmSync(cache.path, { recursive: true }));
  for (const [age, name] of names.entries()) {
    using entry = await cache.use(name);
    mkdirSync(entry.folder);
    writeFileSync(join(entry.folder, 'data'), Buffer.alloc(MB, name));
    utimesSync(join(cache.path, 'locks', name), age + 1, age + 1);
  }
  return cache;
}

const names = async (cache) => (await cache.entries()).map(({ name }) => name);

test('over its limit, a cache loses what was used longest ago', async () => {
  const cache = await cacheWith('a', 'b', 'c');
  (await cache.use('a'))[Symbol.dispose]();
  await cache.trim(2.5 * MB);
  expect(await names(cache)).toEqual(['c', 'a']);
});

test('an entry that is in use stays, whatever the limit', async () => {
  const cache = await cacheWith('a', 'b');
  using _ = await cache.use('a');
  await cache.trim(0);
  expect(await names(cache)).toEqual(['a']);
});
