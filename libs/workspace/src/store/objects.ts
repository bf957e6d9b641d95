import { createReadStream } from 'node:fs';
import { readdir, readFile, rm, stat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { Readable } from 'node:stream';
import { nullIfMissing, removeTrees, writeAtomically } from '../disk.ts';

export const REQUESTS_AT_ONCE = 16;

export type Content = string | Buffer | AsyncIterable<string | Buffer>;

export interface StoredObject {
  key: string;
  size: number;
  changedAt: number;
}

/** Whole files by their paths, in a folder or a bucket. */
export interface Objects {
  /** Readers see the old content or all of the new, which is safe when this returns. */
  put(key: string, content: Content): Promise<void>;
  open(key: string): Readable;
  text(key: string): Promise<string | null>;
  /** A file on this machine with the object's content, for a reader that seeks. */
  localFile(key: string): Promise<string>;
  stat(key: string): Promise<StoredObject | null>;
  /** At any depth. */
  list(folder: string): Promise<StoredObject[]>;
  /** The names of the folders in a folder. */
  folders(folder: string): Promise<string[]>;
  remove(key: string): Promise<void>;
  removeFolder(folder: string): Promise<void>;
}

export class FolderObjects implements Objects {
  constructor(private readonly root: string) {}

  put(key: string, content: Content): Promise<void> {
    return writeAtomically(join(this.root, key), content);
  }

  open(key: string): Readable {
    return createReadStream(join(this.root, key));
  }

  text(key: string): Promise<string | null> {
    return readFile(join(this.root, key), 'utf8').catch(nullIfMissing);
  }

  async localFile(key: string): Promise<string> {
    return join(this.root, key);
  }

  async stat(key: string): Promise<StoredObject | null> {
    const stats = await stat(join(this.root, key)).catch(nullIfMissing);
    return stats && { key, size: stats.size, changedAt: Math.floor(stats.mtimeMs) };
  }

  async list(folder: string): Promise<StoredObject[]> {
    const options = { recursive: true, withFileTypes: true } as const;
    const entries = (await readdir(join(this.root, folder), options).catch(nullIfMissing)) ?? [];
    const keys = entries
      .filter((entry) => entry.isFile())
      .map((entry) => relative(this.root, join(entry.parentPath, entry.name)));
    return (await Promise.all(keys.map((key) => this.stat(key)))).filter((found) => found !== null);
  }

  async folders(folder: string): Promise<string[]> {
    return (await readdir(join(this.root, folder)).catch(nullIfMissing)) ?? [];
  }

  remove(key: string): Promise<void> {
    return rm(join(this.root, key), { force: true });
  }

  removeFolder(folder: string): Promise<void> {
    return removeTrees(join(this.root, folder));
  }
}
