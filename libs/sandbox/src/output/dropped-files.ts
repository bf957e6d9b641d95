// What a command leaves for the executor. Only plain files are taken, and no link is followed.
import { randomBytes } from 'node:crypto';
import { constants } from 'node:fs';
import { lstat, mkdir, open, readdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { MAX_RECORD_BYTES } from '../limits.ts';

const PNG_SIGNATURE = Buffer.from('89504e470d0a1a0a', 'hex');
const MAX_BYTES = 10 * 1024 ** 2;
const MAX_FILES = 10;

/** Returns the last of them. */
export async function collectScreenshots(source: string, target: string): Promise<Buffer | undefined> {
  let last: Buffer | undefined;
  const names = (await readdir(source).catch(() => [])).filter((name) => /^\w[\w-]{0,99}\.png$/.test(name));
  for (const name of names.slice(0, MAX_FILES)) {
    const image = await readPlainFile(join(source, name), MAX_BYTES).catch(() => null);
    if (!image?.subarray(0, PNG_SIGNATURE.length).equals(PNG_SIGNATURE)) continue;
    await mkdir(target, { recursive: true });
    const draft = join(target, `${name}.${randomBytes(6).toString('hex')}.partial`);
    await writeFile(draft, image, { flag: 'wx' });
    await rename(draft, join(target, name));
    last = image;
  }
  return last;
}

export async function collectReports(folder: string): Promise<Map<string, string>> {
  const reports = new Map<string, string>();
  const isFolder = (await lstat(folder).catch(() => null))?.isDirectory();
  let room = MAX_RECORD_BYTES;
  for (const name of isFolder ? await readdir(folder).catch(() => []) : []) {
    const bytes = await readPlainFile(join(folder, name), room).catch(() => null);
    if (bytes) reports.set(name, bytes.toString());
    room -= bytes?.length ?? 0;
  }
  return reports;
}

async function readPlainFile(path: string, maxBytes: number): Promise<Buffer | null> {
  await using file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  const stats = await file.stat();
  return stats.isFile() && stats.size <= maxBytes ? await file.readFile() : null;
}
