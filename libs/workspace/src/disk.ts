import { errorCode } from '@crewline/contracts';
import { runBriefly } from '@crewline/programs';
import { randomUUID } from 'node:crypto';
import { lstatSync, mkdirSync } from 'node:fs';
import { lstat, open, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';

/** Puts a file's content, or a folder's list of names, on the disk. */
export async function syncPath(path: string): Promise<void> {
  try {
    const handle = await open(path);
    await handle.sync().finally(() => handle.close());
  } catch (error) {
    // It has gone meanwhile, or its file system cannot sync a folder.
    if (!['ENOENT', 'EINVAL', 'ENOTSUP'].includes(errorCode(error) ?? '')) throw error;
  }
}

/** Syncs a small folder and all that is in it. */
export async function syncTree(folder: string): Promise<void> {
  const names = await readdir(folder, { recursive: true });
  await Promise.all([folder, ...names.map((name) => join(folder, name))].map(syncPath));
}

/** Makes a folder and its parents, so that they outlast a power loss. */
export async function makeFolder(path: string): Promise<void> {
  const first = mkdirSync(path, { recursive: true });
  if (!first) return;
  for (let made = path; made.startsWith(first); made = dirname(made)) await syncPath(dirname(made));
}

/** Readers see the old file or the whole new one, which is on the disk when this returns. */
export async function writeAtomically(path: string, content: Parameters<typeof writeFile>[1]): Promise<void> {
  await makeFolder(dirname(path));
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    await writeFile(partial, content, { flush: true });
    await rename(partial, path);
  } catch (error) {
    await rm(partial, { force: true });
    throw error;
  }
  await syncPath(dirname(path));
}

/** Also removes what a command made read-only, as Go does with its module cache. */
export async function removeTrees(...paths: string[]): Promise<void> {
  const present = paths
    .filter((path) => lstatSync(path, { throwIfNoEntry: false }))
    .map((path) => resolve(path));
  const remove = () => runBriefly('rm', ['-rf', '--', ...present]);
  if (present.length === 0 || (await remove()).exitCode === 0) return;
  await runBriefly('chmod', ['-R', 'u+rwX', '--', ...present]);
  const { exitCode, stderr } = await remove();
  if (exitCode !== 0) throw new Error(stderr.trim());
}

/** What a folder takes on the disk. What vanishes meanwhile counts as nothing. */
export async function bytesOnDisk(path: string): Promise<number> {
  const stats = await lstat(path).catch(() => null);
  const names = stats?.isDirectory() ? await readdir(path).catch(() => []) : [];
  const sizes = await Promise.all(names.map((name) => bytesOnDisk(join(path, name))));
  return sizes.reduce((sum, size) => sum + size, (stats?.blocks ?? 0) * 512);
}

/** For `catch`: a missing file gives null, and any other error is thrown again. */
export function nullIfMissing(error: unknown): null {
  if (errorCode(error) === 'ENOENT') return null;
  throw error;
}
