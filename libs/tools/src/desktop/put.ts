import * as fs from 'node:fs';
import { open, writeFile, type FileHandle } from 'node:fs/promises';
import { errorCode } from '@crewline/contracts';
import { entryAt, openEntry, timesOf, type Entry } from './entry.ts';
import { Obstacle } from './wording.ts';

/** Node has no rename that refuses to replace, so the new name is first claimed in a way that can fail. */
export function renameWithoutReplacing(from: string, to: string, { kind }: Entry): void {
  // Elsewhere than on Linux, a hard link to a symbolic link would lead to its target.
  const canLink = kind !== 'folder' && (kind !== 'link' || process.platform === 'linux');
  const isLinked = canLink && tryLink(from, to);
  if (!isLinked && kind === 'folder') fs.mkdirSync(to, 0);
  else if (!isLinked) fs.closeSync(fs.openSync(to, 'wx', 0));
  try {
    if (!isLinked) fs.renameSync(from, to);
    else if (areHardLinks(from, to)) fs.unlinkSync(from);
  } catch (error) {
    if (isLinked ? areHardLinks(from, to) : isPlaceholder(to)) discard(to);
    throw error;
  }
}

/** False where the disk has no hard links, or allows none to this file. */
function tryLink(from: string, to: string): boolean {
  try {
    fs.linkSync(from, to);
    return true;
  } catch (error) {
    if (['EPERM', 'ENOTSUP', 'ENOSYS', 'EMLINK'].includes(errorCode(error) ?? '')) return false;
    throw error;
  }
}

/** Two names of one file, as a kill in mid-rename leaves them. */
export function areHardLinks(one: string, other: string): boolean {
  const [a, b] = [one, other].map((path) => fs.lstatSync(path, { bigint: true, throwIfNoEntry: false }));
  return !!a && !!b && !a.isDirectory() && a.nlink > 1n && a.ino === b.ino && a.dev === b.dev;
}

function isPlaceholder(path: string): boolean {
  const entry = entryAt(path);
  if (!entry || (entry.mode & 0o777) !== 0) return false;
  return entry.kind === 'folder' || (entry.kind === 'file' && entry.size === 0);
}

/** Clears the claim that a killed rename of `entry` left on a name. */
export function clearPlaceholder(path: string | null, entry: Entry): void {
  if (path !== null && (entry.mode & 0o777) !== 0 && isPlaceholder(path)) discard(path);
}

/** Deletes one name, if it is there. Fails on a folder that holds anything. */
export function discard(path: string): void {
  const kind = entryAt(path)?.kind;
  if (kind === 'folder') fs.rmdirSync(path);
  else if (kind) fs.unlinkSync(path);
}

/** Makes `entry` under the name `draft`, with a file's bytes from `from`. It takes the name `to` once whole. */
export async function putCopy(
  entry: Entry,
  { from, draft, to }: { from: string | null; draft: string; to: string },
  signal?: AbortSignal,
): Promise<void> {
  try {
    if (entry.kind === 'folder') {
      fs.mkdirSync(draft, 0o700);
      await using folder = await openEntry(draft);
      await setAttributes(folder, entry);
    } else if (entry.target !== undefined) {
      fs.symlinkSync(entry.target, draft);
      await fs.promises.lchown(draft, entry.uid, entry.gid).catch(unlessForbidden);
      fs.lutimesSync(draft, ...timesOf(entry));
    } else if (entry.kind === 'file' && from !== null) {
      await using source = await openEntry(from);
      await using copy = await open(draft, 'wx', 0o600);
      await writeFile(copy, source.createReadStream({ highWaterMark: Math.min(entry.size + 1, 2 ** 20) }), {
        signal,
      });
      await setAttributes(copy, entry);
      await copy.sync();
    } else throw new Obstacle('a pipe, socket or device cannot be copied');
    renameWithoutReplacing(draft, to, entry);
  } finally {
    discard(draft);
  }
}

async function setAttributes(handle: FileHandle, entry: Entry): Promise<void> {
  await handle.chown(entry.uid, entry.gid).catch(unlessForbidden);
  await handle.chmod(entry.mode).catch(unlessForbidden);
  await handle.utimes(...timesOf(entry));
}

/** Only root can give a file away, and some disks have neither owners nor modes. */
function unlessForbidden(error: unknown): void {
  if (!['EPERM', 'ENOTSUP', 'EINVAL'].includes(errorCode(error) ?? '')) throw error;
}
