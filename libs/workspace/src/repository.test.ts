import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { JobFolder } from './job-folder.ts';

function jobFolder() {
  const data = mkdtempSync(join(tmpdir(), 'crewline-workspace-'));
  onTestFinished(() => rmSync(data, { recursive: true }));
  return new JobFolder(data, 'job_01manskxtnfk0rsrcb3d8w4w4k');
}

async function treeOf(folder, base, files) {
  const checkout = folder.checkout('task');
  await checkout.create(base);
  for (const [path, content] of Object.entries(files)) writeFileSync(join(checkout.folder, path), content);
  return checkout.capture();
}

test("a merge that was killed after main moved is not doubled, and git's own stale lock does not block one", async () => {
  const folder = jobFolder();
  const { repository } = folder;
  const tree = await treeOf(folder, null, { a: '1' });
  writeFileSync(join(repository.path, 'refs/heads/main.lock'), '');
  const deliveries = await Promise.all(
    [1, 2].map(() => repository.land(tree, null, 'One', 'Crewline-Task: j/1')),
  );
  expect(deliveries[0]).toBe(deliveries[1]);
  expect(await repository.git(['rev-list', '--count', 'main'])).toBe('1');
});

test('a commit is taken for an earlier delivery only with the same trailer, parent and files', async () => {
  const folder = jobFolder();
  const { repository } = folder;
  const [tree, other] = [await treeOf(folder, null, { a: '1' }), await treeOf(folder, null, { a: '2' })];
  const first = await repository.land(tree, null, 'One\n\nCrewline-Task: j/2', 'Crewline-Task: j/1');
  expect(await repository.landed('Crewline-Task: j/2', null)).toBeNull();
  expect(await repository.landed('Crewline-Task: j/1', first)).toBeNull();
  const again = await repository.land(other, null, 'One', 'Crewline-Task: j/1');
  expect([await repository.text(again, 'a'), await repository.branch('main')]).toEqual(['2', again]);
});

test("a project's attributes change no byte, and changes to one file in two places merge", async () => {
  const folder = jobFolder();
  const { repository } = folder;
  const lines = (first, last) => ({
    a: `${first}\r\n2\r\n3\r\n$Id$\r\n${last}\r\n`,
    '.gitattributes': '* text eol=lf ident',
  });
  const base = await repository.commitTree(await treeOf(folder, null, lines(1, 5)), null, 'Base');
  const head = await repository.commitTree(await treeOf(folder, base, lines('one', 5)), base, 'Head');
  const snapshot = await repository.commitTree(await treeOf(folder, base, lines(1, 'five')), base, 'Task');
  const checkout = folder.checkout('task');
  expect((await checkout.merge(base, head, snapshot)).kind).toBe('clean');
  expect(readFileSync(join(checkout.folder, 'a'), 'utf8')).toBe(lines('one', 'five').a);
});
