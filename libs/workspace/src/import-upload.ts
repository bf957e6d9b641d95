// What of an uploaded archive becomes the job's code.
import type { LeftOut } from '@crewline/contracts';
import { credentialIn } from '@crewline/secrets';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isSourceFile, isTestData } from './file-kinds.ts';
import type { JobFolder } from './job-folder.ts';
import { isClutter, type ProjectArchive } from './project-archive.ts';
import type { TreeFile } from './repository.ts';

export interface Imported {
  files: Omit<TreeFile, 'size'>[];
  leftOut: LeftOut[];
  /** As it was sent, and not yet examined. */
  history?: Buffer | null;
}

/** Tracked files all arrive. Of the others, credentials stay behind, and what the archive's own git ignores. */
export async function importUpload(archive: ProjectArchive, folder: JobFolder): Promise<Imported> {
  const { repository } = folder;
  const checkout = folder.checkout('import');
  await checkout.create(null);
  const index = await archive.unpackIndex(checkout.folder);
  const listed = index && (await repository.pathsIn(index));
  const tracked = listed ? new Set(listed) : null;
  const history = await archive.readHistory(checkout.folder);
  await rm(join(checkout.folder, '.git'), { recursive: true, force: true });
  // With no word from git, what the project's build and tests need counts as tracked.
  const isTracked = (path: string) =>
    archive.isChosen ||
    (tracked?.has(path) ?? (isTestData(path) || (isSourceFile(path) && !isClutter(path))));

  const { files, links, leftOut } = await archive.unpack(
    checkout.folder,
    (path) => isTracked(path) || !isClutter(path),
  );
  const untracked = files.filter((path) => !isTracked(path));
  const ignored = await checkout.ignoredBy(tracked ? untracked : []);
  for (const path of untracked) {
    const reason = !ignored.has(path) && (await credentialIn(checkout.folder, path));
    if (reason) leftOut.push({ path, reason });
    if (reason || ignored.has(path)) await rm(join(checkout.folder, path));
  }

  const kept: Imported['files'] = await repository.files(await checkout.capture({ withIgnored: true }));
  for (const { path, target } of links)
    kept.push({ path, mode: '120000', blob: await repository.storeText(target) });
  await checkout.remove();
  return { files: kept, leftOut, history };
}

/** Files that were named one by one all arrive. */
export async function importFiles(
  texts: Record<string, string>,
  { repository }: JobFolder,
): Promise<Imported> {
  const files = [];
  for (const [path, text] of Object.entries(texts))
    files.push({
      path,
      mode: text.startsWith('#!') ? '100755' : '100644',
      blob: await repository.storeText(text),
    });
  return { files, leftOut: [] };
}
