import { describeSize, limits } from '@crewline/contracts';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gitStream, runGit, splitNul, type GitOptions } from '../git.ts';
import type { TreeFile } from '../repository.ts';
import type { Refs } from './history.ts';

const CONFIG = '[core]\n\trepositoryformatversion = 0\n';

/** A few bytes of a hostile pack can describe a huge object. */
const ENV = { GIT_ALLOC_LIMIT: '512m' };

export interface ObjectInfo {
  id: string;
  /** `missing` if there is no such object. */
  type: string;
  size: number;
}

export const asLines = (lines: string[]) => lines.map((line) => `${line}\n`).join('');

/**
 * A repository in which a history is put together or examined. It borrows other repositories' objects, and so
 * reads them without their configuration, hooks or replacements. Nothing in it is synced to the disk.
 */
export class DraftRepository {
  private constructor(
    readonly path: string,
    private readonly signal?: AbortSignal,
  ) {}

  static async create(path: string, borrowed: string[], signal?: AbortSignal): Promise<DraftRepository> {
    for (const folder of ['objects/info', 'objects/pack', 'refs/heads'])
      await mkdir(join(path, folder), { recursive: true });
    await writeFile(join(path, 'HEAD'), 'ref: refs/heads/main\n');
    await writeFile(join(path, 'config'), CONFIG);
    await writeFile(join(path, 'objects/info/alternates'), asLines(borrowed));
    return new DraftRepository(path, signal);
  }

  async stopBorrowing(): Promise<void> {
    await rm(join(this.path, 'objects/info/alternates'));
  }

  async bytes(args: string[], input: string | Buffer = '', options: GitOptions = {}): Promise<Buffer> {
    const line = ['-c', 'core.fsync=none', `--git-dir=${this.path}`, ...args];
    const settings = { ...options, env: { ...ENV, ...options.env }, input, signal: this.signal };
    // Only an unchecked history comes with a signal, and only its output needs a limit on its size.
    if (!this.signal) return (await runGit(line, settings)).stdout;
    const output = gitStream(line, settings);
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of output as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > limits.historyPackBytes)
        throw new Error(`it is over ${describeSize(limits.historyPackBytes)}`);
    }
    return Buffer.concat(chunks);
  }

  async lines(args: string[], input: string | Buffer = ''): Promise<string[]> {
    return (await this.bytes(args, input)).toString().split('\n').filter(Boolean);
  }

  /** Writes a pack of what these revisions reach into a folder. */
  async packInto(folder: string, revisions: string[], ...options: string[]): Promise<void> {
    const args = ['pack-objects', '--quiet', '--revs', '--delta-base-offset', '--window=0', ...options];
    await this.bytes([...args, join(folder, 'pack')], asLines(revisions));
  }

  async setRefs({ head, tags, shallow }: Refs): Promise<void> {
    await writeFile(join(this.path, 'refs/heads/main'), `${head}\n`);
    const byName = new Map(tags.map(({ name, id }) => [name, `${id} refs/tags/${name}`]));
    await writeFile(join(this.path, 'packed-refs'), asLines([...byName.values()]));
    const file = join(this.path, 'shallow');
    await (shallow.length > 0 ? writeFile(file, asLines(shallow)) : rm(file, { force: true }));
  }

  /** One answer for each name, in order. */
  async describe(names: string[]): Promise<ObjectInfo[]> {
    return (await this.lines(['cat-file', '--batch-check', '--buffer'], asLines(names))).map((line) => {
      const [, id = '', type = 'missing', size = 0] = /^(\w+) (\w+) (\d+)$/.exec(line) ?? [];
      return { id, type, size: Number(size) };
    });
  }

  /** Commits and tags as git stores them, one character for each byte. */
  async texts(ids: string[]): Promise<Map<string, string>> {
    const output = (await this.bytes(['cat-file', '--batch', '--buffer'], asLines(ids))).toString('latin1');
    const texts = new Map<string, string>();
    for (let at = 0; at < output.length;) {
      const start = output.indexOf('\n', at) + 1;
      const [id = '', , size] = output.slice(at, start).split(' ');
      if (size === undefined) throw new Error(`the object ${id} is missing`);
      at = start + Number(size) + 1;
      texts.set(id, output.slice(start, at - 1));
    }
    return texts;
  }

  /** Every content that each path has had in these commits, which must be all that some commit reaches. */
  async fileVersions(commits: string[]): Promise<(TreeFile & { isMissing: boolean })[]> {
    // A merge is listed only for what differs from all its parents. The rest is listed where it began.
    const args = [
      'diff-tree',
      '--stdin',
      '-r',
      '-c',
      '--raw',
      '--root',
      '--no-renames',
      '--no-commit-id',
      '-z',
    ];
    const fields = splitNul((await this.bytes(args, asLines(commits))).toString());
    const versions = new Map<string, Omit<TreeFile, 'size'>>();
    for (let at = 0; at < fields.length; at += 2) {
      const [parts, path] = [fields[at]?.split(' ') ?? [], fields[at + 1] ?? ''];
      const [mode = '', blob = ''] = [parts[(parts.length - 3) / 2], parts.at(-2)];
      if (/^1[02]/.test(mode)) versions.set(blob + path, { path, mode, blob });
    }
    const found = await this.describe([...versions.values()].map(({ blob }) => blob));
    return [...versions.values()].map((version, index) => ({
      ...version,
      size: found[index]?.size ?? 0,
      isMissing: found[index]?.type !== 'blob',
    }));
  }

  /** The size of the versions that the commit no longer has. */
  async bytesOfPast(versions: TreeFile[], head: string): Promise<number> {
    const entries = splitNul((await this.bytes(['ls-tree', '-r', '-z', head])).toString());
    const present = new Set(entries.map((entry) => entry.split(/[ \t]/, 3)[2]));
    return versions.reduce((sum, { blob, size }) => sum + (present.has(blob) ? 0 : size), 0);
  }
}
