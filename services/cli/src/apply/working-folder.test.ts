import { linkSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readEntry } from './working-folder.ts';

test('a link or a folder in the way blocks a file, unless it goes first', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'apply-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'docs'));
  writeFileSync(join(folder, 'docs/a'), '');
  symlinkSync('docs', join(folder, 'link'));
  const read = (path, ...removed) => readEntry(folder, path, new Set(removed));
  expect(await Promise.all([read('link/a'), read('docs'), read('docs/a/b')])).toEqual([
    'blocked',
    'blocked',
    'blocked',
  ]);
  linkSync(join(folder, 'docs/a'), join(folder, 'docs/A'));
  expect(await read('docs/A', 'docs/a')).toBeNull();
  rmSync(join(folder, 'docs/A'));
  expect(await Promise.all([read('link/a', 'link'), read('docs', 'docs/a')])).toEqual([null, null]);
});
