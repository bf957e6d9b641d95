import fc from 'fast-check';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { EMPTY_TREE } from './git.ts';
import { JobFolder } from './job-folder.ts';
import { mergeApart } from './merge-apart.ts';

const edit = fc.record({
  path: fc.constantFrom('a', 'b', 'c', 'a/x', 'd/x', 'd/y', 'e/x', 'e/y/z'),
  mode: fc.constantFrom('100644', '100644', '100755', '120000', '000000'),
  text: fc.constantFrom('one', 'two'),
});
const edits = fc.array(edit, { minLength: 1, maxLength: 2 });

test("a merge that needs no folder gives the tree that git's own gives", async () => {
  const data = mkdtempSync(join(tmpdir(), 'crewline-workspace-'));
  onTestFinished(() => rmSync(data, { recursive: true }));
  const folder = new JobFolder(data, 'job_01manskxtnfk0rsrcb3d8w4w4k');
  const { repository } = folder;
  await repository.ensure();
  const blobs = { one: await repository.storeText('one'), two: await repository.storeText('two') };
  async function commit(parent, changes) {
    const files = changes.map(({ text, ...file }) => ({ ...file, blob: blobs[text] }));
    return repository.commitTree(await repository.overlay(parent, files), parent, 'Work');
  }

  const counts = { apart: 0, leftToGit: 0 };
  await fc.assert(
    fc.asyncProperty(fc.option(edits), edits, edits, async (first, theirs, ours) => {
      const base = first && (await commit(null, first));
      const [head, snapshot] = [await commit(base, theirs), await commit(base, ours)];
      const tree = await mergeApart(repository, base, head, snapshot);
      counts[tree ? 'apart' : 'leftToGit']++;
      if (!tree) return;
      const checkout = folder.checkout('task');
      await checkout.create(head);
      const place = {
        cwd: checkout.folder,
        env: { GIT_WORK_TREE: checkout.folder, GIT_INDEX_FILE: checkout.index },
      };
      await repository.git(['merge-recursive', base ?? EMPTY_TREE, '--', head, snapshot], place);
      expect(tree).toBe(await repository.git(['write-tree'], place));
    }),
    { seed: 1, numRuns: 40 },
  );
  expect(Math.min(counts.apart, counts.leftToGit)).toBeGreaterThan(5);
});
