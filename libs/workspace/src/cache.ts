// What is worth keeping between commands and jobs: downloaded packages, fetched tools and finished installs.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, futimesSync, statSync } from 'node:fs';
import { readdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { makeFolder, removeTrees } from './disk.ts';
import { lock, tryLock, type FileLock } from './file-lock.ts';

export interface CacheEntry {
  name: string;
  bytes: number;
  usedAt: number;
}

const TRIM_EVERY_MS = 60_000;

/** A folder of entries, each of which can be made again. An entry is never removed while it is in use. */
export class Cache {
  constructor(readonly path: string) {}

  /** The entry's folder, which need not exist. It stays until the lock is let go. */
  async use(name: string, signal?: AbortSignal): Promise<FileLock & { folder: string }> {
    const held = await lock(this.#lockFile(name), signal, { shared: true });
    futimesSync(held.descriptor, new Date(), new Date());
    await makeFolder(join(this.path, 'entries'));
    return { ...held, folder: this.#folder(name) };
  }

  /** For the one who makes an entry, so that those who need it at the same time wait for that. */
  lockToMake(name: string, signal?: AbortSignal): Promise<FileLock> {
    return lock(this.#lockFile(`${name}.making`), signal);
  }

  /** The least recently used come first. */
  async entries(): Promise<CacheEntry[]> {
    const entries = [];
    for (const name of await readdir(join(this.path, 'entries')).catch(() => [])) {
      const usedAt = statSync(this.#lockFile(name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
      entries.push({ name, bytes: await diskUsage(this.#folder(name)), usedAt });
    }
    return entries.sort((a, b) => a.usedAt - b.usedAt);
  }

  /** False if it is in use. */
  async remove(name: string): Promise<boolean> {
    const trash = join(this.path, 'trash');
    {
      using held = await tryLock(this.#lockFile(name));
      if (!held) return false;
      await makeFolder(trash);
      // A kill must not leave half an entry under its name.
      if (existsSync(this.#folder(name))) await rename(this.#folder(name), join(trash, randomUUID()));
    }
    await removeTrees(...(await readdir(trash)).map((dropped) => join(trash, dropped))).catch(() => {});
    return true;
  }

  /** Removes the least recently used entries until the rest fit. Measuring is slow, so it is not done every time. */
  async trim(maxBytes: number): Promise<void> {
    const stamp = this.#lockFile('trimmed');
    const trimmedAt = statSync(stamp, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (!existsSync(this.path) || Date.now() - trimmedAt < TRIM_EVERY_MS) return;
    using held = await tryLock(stamp);
    if (!held) return;
    futimesSync(held.descriptor, new Date(), new Date());
    for (const { name } of overLimit(await this.entries(), maxBytes)) await this.remove(name);
  }

  #folder(name: string): string {
    return join(this.path, 'entries', name);
  }

  #lockFile(name: string): string {
    return join(this.path, 'locks', name);
  }
}

/** The oldest of these entries, as many as must go for the rest to fit. */
export function overLimit(entries: CacheEntry[], maxBytes: number): CacheEntry[] {
  let excess = entries.reduce((sum, { bytes }) => sum + bytes, 0) - maxBytes;
  return entries.filter(({ bytes }) => (excess -= bytes) + bytes > 0);
}

/** A cache has too many files to look at one by one from here. */
async function diskUsage(folder: string): Promise<number> {
  // It also gives a sum, with a failing status, when files vanish meanwhile.
  const { stdout } = await promisify(execFile)('du', ['-sk', folder]).catch(
    (error: { stdout?: string }) => error,
  );
  return (Number.parseInt(stdout ?? '') || 0) * 1024;
}
