import { ecosystems, withEarlierInlineTests } from '@crewline/ecosystems';
import { isSourceFile, type FileChange, type Repository } from '@crewline/workspace';
import { posix } from 'node:path';
import { isRunnerSettings, isTestFile } from '../test-files.ts';

type File = Pick<FileChange, 'path' | 'mode' | 'blob'>;

export interface EarlierTests {
  /** Puts back the tests, test scripts and runner settings that were changed or removed, and removes new settings. */
  restored: File[];
  /** Removes the tests that were added. */
  added: File[];
  /** Test files that are gone, and were not just moved. */
  deleted: string[];
}

const SCRIPTS = ecosystems.flatMap(({ testScripts }) => testScripts ?? []);

/** What would undo, in `onto`, all that was done to the tests between `before` and `after`. */
export async function earlierTests(
  repository: Repository,
  before: string | null,
  after: string,
  onto = after,
): Promise<EarlierTests> {
  const earlier: EarlierTests = { restored: [], added: [], deleted: [] };
  const hadTests = (await repository.files(before)).some(({ path }) => isTestFile(path));
  const blobs = new Set((await repository.files(after)).map(({ blob }) => blob));
  // Seen from `after`, a file that was added is deleted.
  for (const undo of await repository.changes(after, before)) {
    const { kind, path, mode, blob } = undo;
    if (isTestFile(path)) {
      const isNewTest = kind === 'deleted' && !(hadTests && isRunnerSettings(path));
      (isNewTest ? earlier.added : earlier.restored).push(undo);
      if (kind === 'added' && isSourceFile(path) && !blobs.has(blob)) earlier.deleted.push(path);
    } else if (kind === 'changed') {
      const scripts = SCRIPTS.find(({ file }) => file.test(posix.basename(path)));
      if (!scripts && !isSourceFile(path)) continue;
      const [old, edited, now] = await Promise.all([
        repository.text(before, path),
        repository.text(after, path),
        repository.text(onto, path),
      ]);
      const restore = (text: string) =>
        scripts ? scripts.restore(text, old) : withEarlierInlineTests(path, text, old);
      const text = (await restore(edited)) && (await restore(now));
      if (text) earlier.restored.push({ path, mode, blob: await repository.storeText(text) });
    }
  }
  return earlier;
}
