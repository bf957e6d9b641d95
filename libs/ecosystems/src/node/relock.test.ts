import { shapeOf } from '@crewline/testing/sample-project';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';

const MIRROR = 'https://mirror.test/npm/';
const USUAL = 'https://usual.test/';

/** Runs the command with managers that change nothing, on a lock file to which they have already added. */
async function afterRelock(name, lock) {
  const folder = fs.mkdtempSync(join(tmpdir(), 'relock-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  for (const manager of ['npm', 'bun'])
    fs.writeFileSync(join(folder, manager), `#!/bin/sh\necho ${USUAL}`, { mode: 0o755 });
  fs.writeFileSync(join(folder, name), lock);
  const { relocks } = await shapeOf({ 'package.json': {}, [name]: lock });
  const env = { PATH: `${folder}:${process.env.PATH}`, npm_config_registry: MIRROR };
  execFileSync('sh', ['-c', relocks[0]], { cwd: folder, env });
  return fs.readFileSync(join(folder, name), 'utf8');
}

const npmLock = (...registries) =>
  registries.map((registry) => `"resolved": "${registry}a/-/a-1.tgz", "integrity": "x"`).join('\n');
const bunLock = (...addresses) =>
  addresses.map((address) => `"a": ["a@1", "${address}", {}, "x"]`).join('\n');

it("takes the machine's mirror out of npm's and bun's lock files", async () => {
  expect(await afterRelock('package-lock.json', npmLock(USUAL, MIRROR))).toBe(npmLock(USUAL, USUAL));
  expect(await afterRelock('bun.lock', bunLock('', `${MIRROR}a/-/a-1.tgz`))).toBe(bunLock('', ''));
});

it('leaves a lock file that has always used the mirror', async () => {
  expect(await afterRelock('package-lock.json', npmLock(MIRROR, MIRROR))).toBe(npmLock(MIRROR, MIRROR));
});

it("keeps npm's oldest format, and a lock file without addresses", async () => {
  const lock = '"lockfileVersion": 1, "integrity": "x"';
  expect((await shapeOf({ 'package.json': {}, 'package-lock.json': lock })).relocks).toEqual([
    'npm install --package-lock-only --ignore-scripts --lockfile-version=1 --omit-lockfile-registry-resolved',
  ]);
});
