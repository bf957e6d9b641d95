import { timesOf } from './entry.ts';
import { digest, type Plan, type Step } from './journal.ts';
import { parentOf, type Tree } from './tree.ts';
import { reasonFor } from './wording.ts';

const listingOf = async (tree: Tree, path: string) => digest((await tree.names(path)).join('/'));

/** Adding or taking a name changes a folder's time, so undo needs the times from before the steps. */
export async function noteFolderTimes(tree: Tree, steps: Step[]): Promise<Plan['folders']> {
  const changed = steps.flatMap((step) => (step.type === 'move' ? [step.from, step.path] : step.path));
  const folders: Plan['folders'] = [];
  for (const path of new Set(changed.map(parentOf))) {
    await tree.pause();
    const entry = await tree.entry(path);
    if (entry) folders.push({ path, entry, listing: await listingOf(tree, path) });
  }
  return folders;
}

/** Only for folders that hold the same names as they did, and that are ours to set. */
export async function restoreFolderTimes(tree: Tree, folders: Plan['folders']): Promise<void> {
  for (const { path, entry, listing } of folders) {
    await tree.pause();
    try {
      if ((await listingOf(tree, path)) === listing)
        await (await tree.folder(path)).handle.utimes(...timesOf(entry));
    } catch (error) {
      reasonFor(error);
    }
  }
}
