import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { makeFolder, syncPath, syncTree } from './disk.ts';
import { lock } from './file-lock.ts';
import { EMPTY_TREE, git, gitStream, splitNul, type GitOptions } from './git.ts';

export interface TreeFile {
  path: string;
  mode: string;
  blob: string;
  size: number;
}

export interface FileChange extends Omit<TreeFile, 'size'> {
  kind: 'added' | 'changed' | 'deleted';
}

export interface StoredCommit {
  id: string;
  parent: string | null;
  date: number;
  message: string;
}

/** Bytes are stored and handed out as they are, whatever the project's .gitattributes says. */
export const ATTRIBUTES = '* -text -filter -ident -working-tree-encoding\n';

const BATCH_BYTES = 16 * 1024 * 1024;

const MAIN = 'refs/heads/main';

/** A job's first tasks all ask for its repository at once. */
const creations = new Map<string, Promise<void>>();

/** A job's bare repository. A null commit stands for a project with no files. */
export class Repository {
  readonly #answers = new Map<string, Promise<string>>();

  constructor(readonly path: string) {}

  async git(args: string[], options: GitOptions = {}): Promise<string> {
    return (await git(args, { ...options, env: { GIT_DIR: this.path, ...options.env } })).stdout;
  }

  /** For questions about objects, whose answers cannot change. */
  #ask(args: string[], options?: GitOptions): Promise<string> {
    const answer = this.#answers.get(args.join('\0')) ?? this.git(args, options);
    this.#answers.set(args.join('\0'), answer);
    return answer;
  }

  /** It appears whole or not at all, however many executors try. */
  async ensure(): Promise<void> {
    if (existsSync(this.path)) return;
    const creation = creations.get(this.path) ?? this.#create().finally(() => creations.delete(this.path));
    creations.set(this.path, creation);
    await creation;
  }

  async #create(): Promise<void> {
    await makeFolder(dirname(this.path));
    const draft = await mkdtemp(`${this.path}-`);
    await git(['init', '--quiet', '--bare', '--template=', '--initial-branch=main', draft]);
    await mkdir(join(draft, 'info'));
    await writeFile(join(draft, 'info/attributes'), ATTRIBUTES);
    await syncTree(draft);
    await rename(draft, this.path).catch(async (error: unknown) => {
      await rm(draft, { recursive: true });
      if (!existsSync(this.path)) throw error;
    });
    await syncPath(dirname(this.path));
  }

  async files(commit: string | null): Promise<TreeFile[]> {
    if (!commit) return [];
    return splitNul(await this.#ask(['ls-tree', '-r', '-l', '-z', commit])).map((line) => {
      const tab = line.indexOf('\t');
      const [mode = '', , blob = '', size] = line.slice(0, tab).split(/ +/);
      return { path: line.slice(tab + 1), mode, blob, size: Number(size) || 0 };
    });
  }

  async changes(from: string | null, to: string | null): Promise<FileChange[]> {
    const raw = await this.#ask([
      'diff-tree',
      '-r',
      '-z',
      '--no-renames',
      from ?? EMPTY_TREE,
      to ?? EMPTY_TREE,
    ]);
    return [...raw.matchAll(/:\d+ (\d+) \w+ (\w+) (\w)\0([^\0]+)\0/g)].map(
      ([, mode = '', blob = '', status, path = '']) => ({
        path,
        mode,
        blob,
        kind: status === 'A' ? 'added' : status === 'D' ? 'deleted' : 'changed',
      }),
    );
  }

  /** A binary file has no lines. */
  async lineCounts(from: string | null, to: string | null) {
    const args = ['diff-tree', '-r', '-z', '--numstat', '--no-renames', from ?? EMPTY_TREE, to ?? EMPTY_TREE];
    return [...(await this.#ask(args)).matchAll(/(\S+)\t(\S+)\t([^\0]+)\0/g)].map(
      ([, added, removed, path = '']) => ({ path, added: Number(added) || 0, removed: Number(removed) || 0 }),
    );
  }

  /** Without a byte order mark and its last line break. Empty if there is no such file. */
  async text(commit: string | null, path: string): Promise<string> {
    return commit ? this.#ask(['cat-file', 'blob', `${commit}:${path}`], { reject: false }) : '';
  }

  blob(id: string): Readable {
    return gitStream(['cat-file', 'blob', id], { env: { GIT_DIR: this.path } });
  }

  /** Many files' bytes, with one run of git for each few megabytes. */
  async *contents(files: TreeFile[]): AsyncIterable<[TreeFile, Buffer]> {
    for (let next = 0; next < files.length;) {
      const first = next;
      for (let bytes = 0; bytes < BATCH_BYTES && next < files.length;) bytes += files[next++]?.size ?? 0;
      const batch = files.slice(first, next);
      const input = batch.map(({ blob }) => `${blob}\n`).join('');
      const output = await buffer(gitStream(['cat-file', '--batch'], { env: { GIT_DIR: this.path }, input }));
      // Each file has a line before it and a line break after it.
      let at = 0;
      for (const file of batch) {
        const start = output.indexOf('\n', at) + 1;
        at = start + file.size + 1;
        yield [file, output.subarray(start, at - 1)];
      }
    }
  }

  /** The paths in an index file, also in one of another repository. Null if git cannot read it. */
  async pathsIn(index: string): Promise<string[] | null> {
    const env = { GIT_DIR: this.path, GIT_INDEX_FILE: index };
    const { stdout, exitCode } = await git(['ls-files', '-z'], { env, reject: false });
    return exitCode === 0 ? splitNul(stdout) : null;
  }

  patch(from: string | null, to: string | null): Readable {
    const args = ['diff-tree', '-p', '--binary', '-M', from ?? EMPTY_TREE, to ?? EMPTY_TREE];
    return gitStream(args, { env: { GIT_DIR: this.path } });
  }

  diffOf(commit: string): Readable {
    const args = ['diff-tree', '-p', '-M', '--root', '--no-commit-id', commit];
    return gitStream(args, { env: { GIT_DIR: this.path } });
  }

  async treeOf(commit: string | null): Promise<string> {
    return commit ? this.#ask(['rev-parse', `${commit}^{tree}`]) : EMPTY_TREE;
  }

  async parentOf(commit: string): Promise<string | null> {
    return (await this.#ask(['log', '-1', '--format=%P', commit])) || null;
  }

  async storeText(text: string | Buffer): Promise<string> {
    return this.git(['hash-object', '-w', '--stdin'], { input: text });
  }

  /** The commit's tree with these files put in. */
  async overlay(commit: string | null, files: Omit<TreeFile, 'size'>[]): Promise<string> {
    if (files.length === 0) return this.treeOf(commit);
    const scratch = await mkdtemp(join(this.path, 'overlay-'));
    try {
      const env = { GIT_INDEX_FILE: join(scratch, 'index') };
      await this.git(['read-tree', commit ?? EMPTY_TREE], { env });
      const input = files.map(({ mode, blob, path }) => `${mode} ${blob}\t${path}\0`).join('');
      await this.git(['update-index', '--add', '--replace', '-z', '--index-info'], { env, input });
      return await this.git(['write-tree'], { env });
    } finally {
      await rm(scratch, { recursive: true });
    }
  }

  /** With a `date`, the same arguments give the same commit. */
  commitTree(tree: string, parent: string | null, message: string, date?: number): Promise<string> {
    const time = new Date(date ?? Date.now()).toISOString();
    const env = { GIT_AUTHOR_DATE: time, GIT_COMMITTER_DATE: time };
    const input = `${message.replaceAll('\0', '')}\n`;
    return this.git(['commit-tree', tree, ...(parent ? ['-p', parent] : [])], { env, input });
  }

  /** A commit that puts these files into its parent, or the parent if that changes nothing. */
  async commitFiles(parent: string, files: Omit<TreeFile, 'size'>[], message: string): Promise<string> {
    const tree = await this.overlay(parent, files);
    return tree === (await this.treeOf(parent)) ? parent : this.commitTree(tree, parent, message);
  }

  /** The caller holds the lock of the branch's lane, so a lock file of git's can only be a dead process's. */
  async setBranch(name: string, commit: string): Promise<void> {
    await rm(join(this.path, `refs/heads/${name}.lock`), { force: true });
    await this.git(['update-ref', `refs/heads/${name}`, commit]);
  }

  /** Main's latest commit, if it grew from `head` and carries this trailer. */
  async landed(trailer: string, head: string | null): Promise<string | null> {
    const latest = await this.git(['for-each-ref', '--format=%(objectname)%0a%(parent)%0a%(contents)', MAIN]);
    const lines = latest.trimEnd().split('\n');
    return lines.at(-1) === trailer && lines[1] === (head ?? '') ? (lines[0] ?? null) : null;
  }

  /**
   * Puts a commit on `head`, and a second delivery finds it by its trailer. The job's state says where main is, so a
   * branch that has gone further, before Redis lost writes, is set back.
   */
  async land(tree: string, head: string | null, message: string, trailer: string): Promise<string> {
    using _ = await lock(join(this.path, 'main.flock'));
    const landed = await this.landed(trailer, head);
    if (landed && (await this.treeOf(landed)) === (await this.treeOf(tree))) return landed;
    const commit = await this.commitTree(tree, head, `${message.trimEnd()}\n\n${trailer}`);
    await this.setBranch('main', commit);
    return commit;
  }

  /** For a copy, whose main another machine has moved. */
  async moveMain(commit: string): Promise<void> {
    using _ = await lock(join(this.path, 'main.flock'));
    await this.setBranch('main', commit);
  }

  async branch(name: string): Promise<string | null> {
    return (await this.git(['for-each-ref', '--format=%(objectname)', `refs/heads/${name}`])) || null;
  }

  /** Copies commits and their history from another repository, which is only read. */
  async copyFrom(source: Repository, commits: string[]): Promise<void> {
    const pack = gitStream(['pack-objects', '--quiet', '--revs', '--stdout'], {
      env: { GIT_DIR: source.path },
      input: commits.map((commit) => `${commit}\n`).join(''),
    });
    await this.addPack(pack);
  }

  async addPack(pack: Readable): Promise<void> {
    await this.git(['index-pack', '--stdin'], { input: pack });
  }

  /** The commits that `to` has and `from` has not, oldest first. */
  async commitsSince(from: string | null, to: string): Promise<StoredCommit[]> {
    const format = '--format=%H%n%P%n%at%n%B';
    const log = await this.#ask(['log', '-z', '--reverse', format, to, ...(from ? [`^${from}`] : [])]);
    return log.split('\0').flatMap((entry) => {
      const [id = '', parent, time, ...message] = entry.split('\n');
      return id
        ? { id, parent: parent || null, date: Number(time) * 1000, message: message.join('\n').trimEnd() }
        : [];
    });
  }
}
