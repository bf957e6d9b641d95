import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { disks, testDesktop } from './test-desktop.ts';

const remove = (path) => fs.rmSync(path, { recursive: true });

/** What a person can do to `path`. `text` is new, and as long as every other text here. */
const byHand = {
  delete: remove,
  edit: (path, _other, text) => fs.writeFileSync(path, text),
  'edit, keeping size and time': (path, _other, text) => {
    const { atimeNs, mtimeNs } = fs.statSync(path, { bigint: true });
    fs.writeFileSync(path, text);
    fs.utimesSync(path, ...[atimeNs, mtimeNs].map((time) => (Number(time / 1000n) + 0.5) / 1e6));
  },
  rename: (path, other) => fs.renameSync(path, `${other}.old`),
  'move over another': (path, other) => fs.renameSync(path, other),
  'replace by a link': (path, other) => {
    remove(path);
    fs.symlinkSync(other, path);
  },
  'replace by a folder': (path) => {
    remove(path);
    fs.mkdirSync(path);
  },
  'replace by a hard link': (path, other) => {
    fs.rmSync(path, { force: true });
    fs.linkSync(other, path);
  },
};

/** The texts of the real files below a folder. No link is followed. */
function contents(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return contents(path);
    return entry.isFile() ? [fs.readFileSync(path, 'utf8')] : [];
  });
}

describe.for(disks)('with the journal in %s', (disk) => {
  it('undo loses no content, whatever is done by hand between the steps', async () => {
    // A number picks one of the names that exist by then, so that few actions miss.
    const pick = fc.nat(20);
    const action = fc.oneof(
      { weight: 4, arbitrary: fc.tuple(fc.constantFrom('cp', 'cp', 'cp', 'mv', 'rm', 'mkdir'), pick, pick) },
      { weight: 4, arbitrary: fc.tuple(fc.constantFrom(...Object.keys(byHand)), pick, pick) },
      fc.constant(['undo', 0, 0]),
    );
    let restored = 0;
    const property = fc.asyncProperty(fc.array(action, { minLength: 5, maxLength: 12 }), async (actions) => {
      await using desk = testDesktop({ a: 'text-a', 'd/b': 'text-b' }, { disk });
      const { folder } = desk.place;
      const lost = [];
      for (const [index, [what, one, other]] of [...actions, ['undo', 0, 0]].entries()) {
        const names = desk.names().map((name) => name.replace(/\/$/, ''));
        const src = names[one % names.length] ?? 'a';
        const dst = [...names, 'a', 'd', 'x', 'y', 'x/y'][other % (names.length + 5)];
        if (what === 'undo') {
          const before = contents(folder);
          restored += (await desk.undo()).restored.length;
          const after = contents(folder);
          lost.push(...before.filter((text) => !after.includes(text)));
        } else if (what in byHand) {
          try {
            byHand[what](desk.path(src), desk.path(dst), `hand${index + 10}`);
          } catch (error) {
            if (!error.code) throw error;
          }
        } else await desk.call(what, { mkdir: { path: dst }, rm: { path: src } }[what] ?? { src, dst });
      }
      expect(lost).toEqual([]);
    });
    await fc.assert(property, { seed: 13, numRuns: Number(process.env.UNDO_RUNS ?? 50) });
    expect(restored).toBeGreaterThan(20);
  });
});

describe('undo of a copy', () => {
  it.for(Object.keys(byHand).filter((what) => !/hard link|another/.test(what)))(
    'keeps it after this is done to the original: %s',
    async (what) => {
      await using desk = testDesktop({ 'thesis.txt': 'thesis' });
      await desk.call('cp', { src: 'thesis.txt', dst: 'copy.txt' });
      byHand[what](desk.path('thesis.txt'), desk.path('copy.txt'), 'THESIS');
      expect((await desk.undo()).notRestored).toEqual([
        { what: 'copy thesis.txt → copy.txt', why: expect.stringContaining('only copy') },
      ]);
      expect(desk.read('copy.txt')).toBe('thesis');
    },
  );

  it('takes away only what the original folder still has, and the rest once that is back', async () => {
    await using desk = testDesktop({ 'd/a': 'A', 'd/b': 'B', 'd/link': '->a' });
    await desk.call('cp', { src: 'd', dst: 'e' });
    for (const name of ['d/b', 'd/link']) remove(desk.path(name));
    await desk.undo();
    expect(desk.names()).toEqual(['d/', 'd/a', 'e/', 'e/b', 'e/link']);
    desk.put('d/b', 'B');
    desk.put('d/link', '->a');
    expect((await desk.undo()).notRestored).toEqual([]);
    expect(desk.names()).toEqual(['d/', 'd/a', 'd/b', 'd/link']);
  });

  it('keeps a whole copy that a kill left under its draft name', async () => {
    await using desk = testDesktop({ a: 'A' });
    await desk.call('cp', { src: 'a', dst: 'b' });
    const [call] = fs.readdirSync(desk.place.journalFolder);
    remove(join(desk.place.journalFolder, call, 'notes.jsonl'));
    fs.renameSync(desk.path('b'), desk.path(`.crewline-draft-${call}-0`));
    remove(desk.path('a'));
    await desk.undo();
    expect(desk.read('b')).toBe('A');
  });
});
