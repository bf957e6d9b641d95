import { mkdir, readdir } from 'node:fs/promises';
import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { OpenFolder } from '../files/open-folder.ts';
import { unlessMissing } from '../unless-missing.ts';
import { entryAt, type Entry } from './entry.ts';

const MAX_OPEN_FOLDERS = 64;

export const parentOf = (path: string) => path.slice(0, Math.max(path.lastIndexOf('/'), 0));
export const pathIn = (folder: string, name: string) => (folder ? `${folder}/${name}` : name);

/** Outermost first, without the root. */
export function ancestorsOf(path: string): string[] {
  const parent = parentOf(path);
  return parent ? [...ancestorsOf(parent), parent] : [];
}

/**
 * The user's folder, reached by resolved paths: relative, with no link or `..` on the way, and '' for the
 * root. A link that has since taken a folder's place is an error, never followed.
 */
export class Tree {
  readonly #root: string;
  readonly #open = new Map<string, OpenFolder>();

  constructor(root: string) {
    this.#root = root;
  }

  async folder(path: string): Promise<OpenFolder> {
    const folder =
      this.#open.get(path) ??
      (path
        ? await (await this.folder(parentOf(path))).child(basename(path))
        : await OpenFolder.root(this.#root));
    this.#open.set(path, folder);
    return folder;
  }

  /** A path for the system's calls. It holds until the next `pause` or `close`. */
  async at(path: string): Promise<string> {
    if (path === '') return `${(await this.folder('')).path}/.`;
    return (await this.folder(parentOf(path))).entry(basename(path));
  }

  /** Like `at`, but null if the folder above is missing. */
  find(path: string): Promise<string | null> {
    return unlessMissing(this.at(path));
  }

  /** Like `at`, but makes the folders above that are missing, for the owner of the root. */
  async makeWayTo(path: string): Promise<string> {
    for (const parent of ancestorsOf(path)) {
      if (this.#open.has(parent) || (await this.entry(parent))) continue;
      await mkdir(await this.at(parent));
      if (process.geteuid?.() !== 0) continue;
      const { uid, gid } = await (await this.folder('')).handle.stat();
      await (await this.folder(parent)).handle.chown(uid, gid);
    }
    return this.at(path);
  }

  async entry(path: string): Promise<Entry | null> {
    const found = await this.find(path);
    return found === null ? null : entryAt(found);
  }

  async names(path: string): Promise<string[]> {
    return (await readdir((await this.folder(path)).path)).sort();
  }

  /** Call between entries: lets other work run, and keeps few folders open. */
  async pause(signal?: AbortSignal): Promise<void> {
    await (this.#open.size > MAX_OPEN_FOLDERS ? this.close() : setImmediate());
    signal?.throwIfAborted();
  }

  /** Also needed once a folder has moved or gone. The tree can still be used afterwards. */
  async close(): Promise<void> {
    const folders = [...this.#open.values()];
    this.#open.clear();
    await Promise.all(folders.map(({ handle }) => handle.close()));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
