// A user's files. No link is ever followed.
import { randomUUID } from 'node:crypto';
import { lstatSync } from 'node:fs';
import {
  chmod,
  mkdir,
  readdir,
  readFile,
  readlink,
  rename,
  rmdir,
  symlink,
  unlink,
  writeFile,
} from 'node:fs/promises';
import { dirname, join, posix, relative } from 'node:path';

export const LINK = '120000';
const PROGRAM = '100755';

/** A file or a link, with its mode as git has it. */
export interface Entry {
  mode: string;
  bytes: Buffer;
}

const statOf = (path: string) => lstatSync(path, { throwIfNoEntry: false });
const foldersAbove = (path: string) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

/** As it will be once `removed` are gone. `blocked` says that something else is in its place, or on the way there. */
export async function readEntry(
  folder: string,
  path: string,
  removed: Set<string>,
): Promise<Entry | null | 'blocked'> {
  for (const above of foldersAbove(path)) {
    const stats = statOf(join(folder, above));
    if (!stats || removed.has(above)) return null;
    if (!stats.isDirectory()) return 'blocked';
  }
  const full = join(folder, path);
  const stats = statOf(full);
  // On a disk that ignores case, a file that is renamed only in case is found under its old name.
  const isOldName = (gone: string) =>
    gone.toLowerCase() === path.toLowerCase() && statOf(join(folder, gone))?.ino === stats?.ino;
  if (!stats || [...removed].some(isOldName)) return null;
  if (stats.isSymbolicLink()) return { mode: LINK, bytes: await readlink(full, 'buffer') };
  if (stats.isFile()) return { mode: stats.mode & 0o100 ? PROGRAM : '100644', bytes: await readFile(full) };
  if (!stats.isDirectory()) return 'blocked';
  const inside = (await readdir(full, { recursive: true })).map((name) => relative(folder, join(full, name)));
  const goes = (name: string) => [...removed].some((gone) => gone === name || gone.startsWith(`${name}/`));
  return inside.length > 0 && inside.every(goes) ? null : 'blocked';
}

/** It appears whole, and keeps the permissions of the file that it replaces. */
export async function writeEntry(folder: string, path: string, { mode, bytes }: Entry): Promise<void> {
  const full = join(folder, path);
  await mkdir(dirname(full), { recursive: true });
  const draft = join(dirname(full), `.crewline-draft-${randomUUID()}`);
  const old = statOf(full);
  if (mode === LINK) await symlink(bytes, draft);
  else await writeFile(draft, bytes, { mode: mode === PROGRAM ? 0o777 : 0o666, flush: true });
  if (mode !== LINK && old?.isFile()) {
    const plain = old.mode & 0o666;
    await chmod(draft, mode === PROGRAM ? (old.mode & 0o777) | ((plain & 0o444) >> 2) : plain);
  }
  await rename(draft, full);
}

/** Folders that it leaves empty go too. */
export async function removeEntry(folder: string, path: string): Promise<void> {
  await unlink(join(folder, path));
  for (let above = posix.dirname(path); above !== '.'; above = posix.dirname(above))
    await rmdir(join(folder, above)).catch(() => {});
}
