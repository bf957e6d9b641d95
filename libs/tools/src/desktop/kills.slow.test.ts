import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { disks, testDesktop } from './test-desktop.ts';

/** KILL_STRIDE=1 tries every point. */
const STRIDE = Number(process.env.KILL_STRIDE ?? 17);

/** Runs calls, or an undo, and sends itself SIGKILL right after its nth change to a disk. */
const VICTIM = `
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { desktopHandlers, undo } from './handlers.ts';

let { place, calls, changesLeft } = JSON.parse(process.argv[2]);
for (const name of ['link', 'unlink', 'rename', 'mkdir', 'rmdir', 'symlink', 'lutimes', 'appendFile']) {
  const change = fs[name + 'Sync'];
  fs[name + 'Sync'] = (...args) => {
    change(...args);
    if (--changesLeft === 0) process.kill(process.pid, 'SIGKILL');
  };
}
syncBuiltinESMExports();
if (!calls) await undo(place);
for (const [index, [name, input]] of (calls ?? []).entries()) {
  const context = { ...place, callId: String(index), sandbox: { hidden: [] }, signal: new AbortController().signal };
  await desktopHandlers.find(({ declaration }) => declaration.name === name).run(input, context);
}
`;

const files = { 'a.png': 'A', 'b.png': 'B', 'old/c': '\0C', 'old/link': '->c', 'old/empty/': '' };
const calls = [
  ['mv', { src: ['*.png', 'old'], dst: 'to' }],
  ['cp', { src: 'to/old', dst: 'copy' }],
  ['rm', { path: 'to/old' }],
];
const scratch = fs.mkdtempSync(join(tmpdir(), 'crewline-kills-'));
const outfile = join(scratch, 'victim.mjs');

beforeAll(() =>
  build({
    stdin: { contents: VICTIM, resolveDir: import.meta.dirname },
    banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
    outfile,
    bundle: true,
    minify: true,
    platform: 'node',
    format: 'esm',
    target: 'node20',
  }),
);
afterAll(() => fs.rmSync(scratch, { recursive: true }));

function wasKilled(order) {
  const { signal, stderr } = spawnSync(process.execPath, [outfile, JSON.stringify(order)], {
    encoding: 'utf8',
  });
  expect(stderr).toBe('');
  return signal === 'SIGKILL';
}

async function deliverAll(desk) {
  for (const [index, [name, input]] of calls.entries()) {
    expect(await desk.call(name, input, String(index))).toMatchObject({ ok: true });
  }
}

/** Each returns whether there was a kill. */
const stories = {
  'a call': async (desk, changesLeft) => wasKilled({ place: desk.place, calls, changesLeft }),
  'a call that is then delivered again': async (desk, changesLeft) => {
    const killed = wasKilled({ place: desk.place, calls, changesLeft });
    await deliverAll(desk);
    expect(desk.names().join(' ')).toBe('copy/ copy/c copy/empty/ copy/link to/ to/a.png to/b.png');
    return killed;
  },
  'an undo': async (desk, changesLeft) => {
    await deliverAll(desk);
    return wasKilled({ place: desk.place, changesLeft });
  },
};

describe.for(disks)('with the journal in %s', (disk) => {
  it.for(Object.keys(stories))('undo restores everything after a SIGKILL in %s', async (story) => {
    let kills = 0;
    // The fifth change is the first half of a move: the file then has both names.
    for (let point = 5 % STRIDE || STRIDE; ; point += STRIDE, kills++) {
      await using desk = testDesktop(files, { disk });
      const start = desk.snapshot();
      if (!(await stories[story](desk, point))) break;
      expect({ point, left: (await desk.undo()).notRestored, now: desk.snapshot() }).toEqual({
        point,
        left: [],
        now: start,
      });
    }
    expect(kills).toBeGreaterThan(1);
  });
});
