import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { removeTrees } from './disk.ts';
import type { JobFolder } from './job-folder.ts';

/** The names under which files, repositories and overlays are made before they are whole. */
const DRAFT = /\.partial$|^repository\.git-|^history-|^overlay-/;

/** Removes what killed executors left half made. No step may be at work in the folder. */
export async function removeDrafts({ path, result, screenshots, repository }: JobFolder): Promise<void> {
  const drafts = [];
  for (const folder of [path, result, join(result, 'reports'), screenshots, repository.path]) {
    const names = await readdir(folder).catch(() => []);
    drafts.push(...names.filter((name) => DRAFT.test(name)).map((name) => join(folder, name)));
  }
  if (drafts.length > 0) await removeTrees(...drafts);
}
