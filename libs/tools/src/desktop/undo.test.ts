import * as fs from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { disks, testDesktop } from './test-desktop.ts';

describe.for(disks)('undo, with the journal in %s', (disk) => {
  it('brings back the start after any calls, and does nothing the second time', async () => {
    const name = fc.constantFrom(
      'a',
      'b',
      'd',
      'd/a',
      'd/e',
      'd/e/\u00e9',
      'empty',
      'link',
      'new',
      'new/',
      'd/new',
      '.',
    );
    const source = fc.oneof(
      { arbitrary: name, weight: 3 },
      fc.constantFrom('*', 'd/*', '**/a'),
      fc.array(name, { minLength: 1, maxLength: 3 }),
    );
    const call = fc.oneof(
      fc.tuple(fc.constantFrom('mv', 'cp'), fc.record({ src: source, dst: name })),
      fc.tuple(fc.constant('rm'), fc.record({ path: source })),
      fc.tuple(fc.constant('mkdir'), fc.record({ path: name })),
    );
    let restored = 0;
    const property = fc.asyncProperty(fc.array(call, { minLength: 3, maxLength: 10 }), async (calls) => {
      await using desk = testDesktop(
        { a: 'A', b: '', 'd/a': '\0\xff', 'd/e/e\u0301': 'E', 'empty/': '', link: '->d' },
        { disk },
      );
      fs.chmodSync(desk.path('a'), 0o4751);
      fs.chmodSync(desk.path('d/e'), 0o710);
      fs.utimesSync(desk.path('b'), 1, 86_400.123456);
      const start = desk.snapshot();
      for (const [tool, input] of calls) await desk.call(tool, input);
      const report = await desk.undo();
      restored += report.restored.length;
      expect(report.notRestored).toEqual([]);
      expect(await desk.undo()).toEqual({ restored: [], notRestored: [] });
      expect(desk.snapshot()).toEqual(start);
    });
    await fc.assert(property, { seed: 7, numRuns: Number(process.env.UNDO_RUNS ?? 20) });
    expect(restored).toBeGreaterThan(50);
  });

  it('leaves what has changed since, says so, and finishes once the way is clear', async () => {
    await using desk = testDesktop({ moved: 'm', copied: 'c', removed: 'r', displaced: 'd' }, { disk });
    await desk.call('mv', { src: ['moved', 'displaced'], dst: 'to' });
    await desk.call('cp', { src: 'copied', dst: 'copy' });
    await desk.call('rm', { path: 'removed' });
    for (const name of ['to/moved', 'copy', 'removed', 'displaced']) desk.put(name, 'theirs');
    const before = desk.snapshot();

    expect((await desk.undo()).notRestored.map(({ what, why }) => `${what}: ${why}`)).toEqual([
      expect.stringMatching(/^remove removed: something else has that name/),
      'copy copied → copy: it has changed since',
      expect.stringMatching(/^move displaced → to\/displaced: something else has that name/),
      'move moved → to/moved: it has changed since',
      'create to/: the folder is not empty',
    ]);
    expect(desk.snapshot()).toEqual(before);

    for (const name of ['removed', 'displaced']) fs.rmSync(desk.path(name));
    expect((await desk.undo()).restored).toHaveLength(2);
    expect(['removed', 'displaced'].map(desk.read)).toEqual(['r', 'd']);
  });

  it('waits with what lies in a folder that cannot move back yet', async () => {
    await using desk = testDesktop({ a: 'A', 'd/': '' }, { disk });
    const start = desk.names();
    await desk.call('cp', { src: 'a', dst: 'd' });
    await desk.call('mv', { src: 'd', dst: 'e' });
    desk.put('d/', '');
    expect((await desk.undo()).notRestored).toHaveLength(2);
    fs.rmdirSync(desk.path('d'));
    await desk.undo();
    expect(desk.names()).toEqual(start);
  });

  it('does not follow a link that has replaced a folder', async () => {
    await using desk = testDesktop({ 'd/a': 'A' }, { disk });
    await desk.call('rm', { path: 'd/a' });
    fs.rmdirSync(desk.path('d'));
    desk.put('d', '->../outside');
    expect((await desk.undo()).notRestored).toEqual([
      { what: 'remove d/a', why: 'a folder on the way has been replaced' },
    ]);
    expect(fs.readdirSync(desk.path('../outside'))).toEqual(['secret.txt']);
  });
});
