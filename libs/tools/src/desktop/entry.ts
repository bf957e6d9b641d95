import { createHash } from 'node:crypto';
import { constants, lstatSync, readlinkSync } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import * as z from 'zod';

/** What a name stood for at one moment. Times are in microseconds, the finest that Node can set. */
export const entrySchema = z.object({
  kind: z.enum(['file', 'folder', 'link', 'special file']),
  size: z.number(),
  mode: z.number(),
  uid: z.number(),
  gid: z.number(),
  accessed: z.number(),
  modified: z.number(),
  target: z.string().optional(),
});
export type Entry = z.infer<typeof entrySchema>;

/** Follows no link. Synchronous, which is several times quicker over thousands of files. */
export function entryAt(path: string): Entry | null {
  const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
  if (!stats) return null;
  const facts = {
    size: Number(stats.size),
    mode: Number(stats.mode) & 0o7777,
    uid: Number(stats.uid),
    gid: Number(stats.gid),
    accessed: Number(stats.atimeNs / 1000n),
    modified: Number(stats.mtimeNs / 1000n),
  };
  if (stats.isSymbolicLink()) return { ...facts, kind: 'link', target: readlinkSync(path) };
  if (stats.isDirectory()) return { ...facts, kind: 'folder' };
  return { ...facts, kind: stats.isFile() ? 'file' : 'special file' };
}

/** A folder stays the same whatever it holds. */
export function isUnchanged(now: Entry | null, before: Entry): boolean {
  if (now?.kind !== before.kind) return false;
  if (now.kind !== 'file') return now.target === before.target;
  return now.size === before.size && now.modified === before.modified;
}

/** For utimes. Half a microsecond outweighs rounding, and Node reads a negative number, but not text, as now. */
export function timesOf({ accessed, modified }: Entry): [string, string] {
  const seconds = (microseconds: number) => String((microseconds + 0.5) / 1e6);
  return [seconds(accessed), seconds(modified)];
}

/** Fails on a link, and does not wait on a pipe. */
export function openEntry(path: string): Promise<FileHandle> {
  return open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
}

export async function checksum(path: string, signal?: AbortSignal): Promise<string> {
  const hash = createHash('sha256');
  const chunks: AsyncIterable<Buffer> = (await openEntry(path)).createReadStream();
  for await (const chunk of chunks) {
    signal?.throwIfAborted();
    hash.update(chunk);
  }
  return hash.digest('base64');
}
