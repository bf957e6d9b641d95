// What one install made, kept so that other folders get a copy of it. A hard link would let an agent edit the original.
import { removeTrees, writeAtomically, type Checkout } from '@crewline/workspace';
import { execFile } from 'node:child_process';
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';

const run = promisify(execFile);

interface Contents {
  paths: string[];
  warnings: string[];
  /** A suite has started with it. */
  isProven: boolean;
}

export class KeptInstall {
  readonly #record: string;
  readonly #files: string;

  constructor(folder: string) {
    this.#record = join(folder, 'install.json');
    this.#files = join(folder, 'files');
  }

  /** Null until it is whole. */
  read(): Contents | null {
    return existsSync(this.#record) ? (JSON.parse(readFileSync(this.#record, 'utf8')) as Contents) : null;
  }

  write(contents: Contents): Promise<void> {
    return writeAtomically(this.#record, JSON.stringify(contents));
  }

  /** Keeps the checkout's untracked files. */
  async copyFrom(checkout: Checkout, warnings: string[]): Promise<void> {
    await removeTrees(this.#files);
    const paths = (await checkout.untracked()).filter((path) => !path.includes('\ufffd'));
    await copy(paths, checkout.folder, this.#files);
    // After a power loss, the record must not vouch for empty files.
    if (paths.length > 0) await run('sync', ['-f', this.#files]);
    await this.write({ paths, warnings, isProven: false });
  }

  /** The checkout's own files win. Returns the paths that it got. */
  async copyTo({ folder }: Checkout): Promise<string[]> {
    const paths = (this.read()?.paths ?? []).filter((path) => isFree(folder, path));
    await copy(paths, this.#files, folder);
    return paths;
  }
}

async function copy(paths: string[], from: string, to: string): Promise<void> {
  for (const parent of new Set(paths.map((path) => dirname(path)))) {
    const sources = paths.filter((path) => dirname(path) === parent).map((path) => join(from, path));
    await mkdir(join(to, parent), { recursive: true });
    await run('cp', ['-a', '--', ...sources, join(to, parent)]);
  }
}

/** Nothing is at the path, and no link or file is on the way to it. */
function isFree(folder: string, path: string): boolean {
  let at = folder;
  for (const name of path.split('/')) {
    const stats = lstatSync((at = join(at, name)), { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return !stats;
  }
  return false;
}
