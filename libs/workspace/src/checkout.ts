import type { LeftOut } from '@crewline/contracts';
import { existsSync, realpathSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import { removeTrees } from './disk.ts';
import { isSourceFile } from './file-kinds.ts';
import { CACHES, exactly, foldersAbove, ignoreRules, outputFolders } from './generated.ts';
import { EMPTY_TREE, git, splitNul, type GitOptions } from './git.ts';
import { stampOfGit, writeFolderGit } from './history/folder-git.ts';
import { mergeApart } from './merge-apart.ts';
import { PathList } from './path-list.ts';
import type { Repository } from './repository.ts';

export type Merge = { kind: 'clean'; tree: string } | { kind: 'conflict'; files: string[]; details: string };

interface IgnoreRule {
  file: string;
  pattern: string;
}

export interface LeftOutFile extends LeftOut {
  /** False for build output, which nobody misses. */
  isSource: boolean;
}

/**
 * A working folder. Its index lies beside it, where no command can see it, and a `.git` in it is only for commands.
 * The caller holds its lane's lock.
 */
export class Checkout {
  /** The paths of `leftOut` that the agent has been told about. */
  readonly told: PathList;
  /** What an install put here. It is not the agent's work, so it is never committed. */
  readonly provided: PathList;
  /** Where the executor keeps how commands are run in this folder. */
  readonly shellFile: string;
  /** What an agent wrote with a file tool. */
  readonly written: PathList;
  readonly index: string;
  /** What git ignores beside the project's own rules. */
  readonly rules: string;
  /** With a bucket: what is known of the folder's saves. */
  readonly savesFolder: string;
  #treeish: string | undefined;
  /** What the latest `.git` was made for, and how it was left. Few checks touch it, so the next can use it. */
  #madeGit: string | null = null;

  constructor(
    readonly repository: Repository,
    readonly folder: string,
  ) {
    this.told = new PathList(`${folder}.told`);
    this.provided = new PathList(`${folder}.provided`);
    this.shellFile = `${folder}.shell`;
    this.written = new PathList(`${folder}.written`);
    this.index = `${folder}.index`;
    this.rules = `${folder}.ignore`;
    this.savesFolder = `${folder}.saves`;
  }

  /** A new folder with exactly these files. */
  async create(treeish: string | null): Promise<void> {
    await this.repository.ensure();
    if (existsSync(this.folder)) await this.remove();
    await this.update(treeish);
  }

  /** Makes the tracked files those of `treeish`, touching only those that differ. */
  async update(treeish: string | null): Promise<void> {
    await mkdir(this.folder, { recursive: true });
    await this.#dropStaleLock();
    if (existsSync(this.index)) await this.#git(['update-index', '-q', '--refresh'], { reject: false });
    await this.#git(['-c', 'checkout.workers=0', 'read-tree', '--reset', '-u', treeish ?? EMPTY_TREE]);
    this.#treeish = treeish ?? EMPTY_TREE;
  }

  /** Leaves the files as they are, as changes that are not committed on top of `commit`. */
  async rewind(commit: string | null): Promise<void> {
    this.#treeish = commit ?? EMPTY_TREE;
    await this.#git(['read-tree', '--reset', this.#treeish]);
  }

  /** As clean as a new folder, apart from these of its untracked paths. */
  async restore(treeish: string | null, kept: string[]): Promise<void> {
    await this.update(treeish);
    const spared = [...new Set(kept)].flatMap((path) => ['-e', exactly(path)]);
    await this.#git(['clean', '-ffdxq', ...spared], { reject: false });
  }

  /** Ignored or not. A folder with no tracked file in it stands for all that it holds. */
  async untracked(): Promise<string[]> {
    const listed = splitNul((await this.#git(['ls-files', '-z', '--others', '--directory'])).stdout);
    return listed.map((path) => path.replace(/\/$/, ''));
  }

  /** Gives the folder a fresh `.git` whose HEAD is what is checked out. Call it again after checking out anything else. */
  async addGit(): Promise<void> {
    await this.#dropStaleLock();
    const { rules } = await this.updateRules();
    const treeish = this.#treeish ?? (await this.#git(['write-tree'])).stdout;
    const describe = () => {
      const stamp = stampOfGit(this.folder);
      return stamp && [treeish, rules, stamp].join('\0');
    };
    if (this.#madeGit && this.#madeGit === describe()) return;
    await writeFolderGit(this.repository, {
      folder: this.folder,
      treeish,
      index: this.index,
      ignoreRules: this.rules,
    });
    this.#madeGit = describe();
  }

  async remove(): Promise<void> {
    const lists = [this.written, this.told, this.provided].map(({ file }) => file);
    await removeTrees(this.savesFolder, this.index, this.rules, ...lists, this.shellFile, this.folder);
  }

  /** Marks a file as an agent's own work. False if it was marked before. */
  noteWritten(path: string): boolean {
    const real = this.realPath(path);
    return real !== null && this.written.add([real]).length > 0;
  }

  /** The tree of all in the folder that is neither ignored nor generated. */
  async capture({ withIgnored = false } = {}): Promise<string> {
    await this.#dropStaleLock();
    const { untracked } = await this.updateRules();
    if (untracked.some((path) => path.endsWith('/'))) await this.#dropNestedRepositories();
    // Status 1 means that some file was unreadable or has a name that git refuses; the rest is added.
    const added = await this.#git(['add', '--all', '--ignore-errors', ...(withIgnored ? ['--force'] : [])], {
      reject: false,
    });
    if (added.exitCode !== 0 && added.exitCode !== 1) throw new Error(`git add failed: ${added.stderr}`);
    return (await this.#git(['write-tree'])).stdout;
  }

  /** A tree with the tracked files as they were, and this one as it is now, even if it is ignored. */
  async captureFile(path: string): Promise<string> {
    await this.#dropStaleLock();
    await this.#git(['update-index', '--add', '--remove', '--', path], { reject: false });
    return (await this.#git(['write-tree'])).stdout;
  }

  /** The tree of all in one of its folders, ignored or not. Null if that is no folder, or git cannot read it. */
  async captureFolder(path: string): Promise<string | null> {
    const index = `${this.index}-part`;
    const place = {
      cwd: join(this.folder, path),
      env: { GIT_WORK_TREE: join(this.folder, path), GIT_INDEX_FILE: index },
    };
    if (this.realPath(path) !== path) return null;
    await rm(`${index}.lock`, { force: true });
    try {
      await this.repository.git(['add', '--all', '--force'], place);
      return await this.repository.git(['write-tree'], place);
    } catch {
      return null;
    } finally {
      await rm(index, { force: true });
    }
  }

  /** What a capture passes over and someone might miss. After one, that is also what git has refused. */
  async leftOut({ isCaptured = false } = {}): Promise<LeftOutFile[]> {
    const { untracked, written, outputs } = await this.updateRules();
    const isOutput = (path: string) => foldersAbove(path).some((folder) => outputs.includes(folder));
    const others = untracked.filter((path) => !isOutput(path));
    const sources = [...new Set([...written, ...others.filter(isSourceFile)])];
    const rules = await this.ignoredBy(isCaptured ? [...sources, ...others] : sources);
    const reasonFor = ({ file, pattern }: IgnoreRule) =>
      file === this.rules ? 'among installed packages, caches or build output' : `${file} ignores ${pattern}`;
    const ignored = sources.flatMap((path) => {
      const rule = rules.get(path);
      return rule ? [{ path, reason: reasonFor(rule), isSource: true }] : [];
    });
    const refused = isCaptured ? others.filter((path) => !rules.has(path)) : [];
    return [
      ...ignored,
      ...refused.map((path) => ({ path, reason: 'git cannot read it, or refuses its name', isSource: true })),
      ...outputs.map((path) => ({ path, reason: 'build output', isSource: false })),
    ];
  }

  /** The rule that ignores each of these paths, if one does and the path is not tracked. */
  async ignoredBy(paths: string[]): Promise<Map<string, IgnoreRule>> {
    if (paths.length === 0) return new Map();
    const { stdout, stderr, exitCode } = await this.#git(['check-ignore', '--verbose', '-z', '--stdin'], {
      // This command takes no literal pathspecs, but ./ keeps a name from being read as magic.
      env: { GIT_LITERAL_PATHSPECS: '0' },
      input: paths.map((path) => `./${path}\0`).join(''),
      reject: false,
    });
    if (exitCode !== 0 && exitCode !== 1) throw new Error(`git check-ignore failed: ${stderr}`);
    const matches = [...stdout.matchAll(/([^\0]+)\0\d+\0([^\0]+)\0\.\/([^\0]+)\0/g)];
    return new Map(
      matches.flatMap(([, file = '', pattern = '', path = '']) =>
        pattern.startsWith('!') ? [] : [[path, { file, pattern }]],
      ),
    );
  }

  async ignored(): Promise<string[]> {
    const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
    return splitNul((await this.#git(args)).stdout);
  }

  /** After a conflict the folder holds both sides, with markers. */
  async merge(base: string | null, head: string, snapshot: string): Promise<Merge> {
    const tree = await mergeApart(this.repository, base, head, snapshot);
    if (tree) return { kind: 'clean', tree };
    await this.update(head);
    const env = { [`GITHEAD_${head}`]: 'merged work', [`GITHEAD_${snapshot}`]: 'your task' };
    const merged = await this.#git(['merge-recursive', base ?? EMPTY_TREE, '--', head, snapshot], {
      env,
      reject: false,
    });
    if (merged.exitCode === 0) return { kind: 'clean', tree: (await this.#git(['write-tree'])).stdout };
    if (merged.exitCode !== 1) throw new Error(`git could not merge: ${merged.stderr}`);

    const unmerged = splitNul((await this.#git(['ls-files', '-z', '--unmerged'])).stdout);
    const files = [...new Set(unmerged.map((line) => line.slice(line.indexOf('\t') + 1)))];
    const notices = merged.stdout.split('\n').filter((line) => line.startsWith('CONFLICT'));
    const hunks = await this.#git(['diff-files', '-p', '--cc', '--', ...files.slice(0, 20)]);
    return { kind: 'conflict', files, details: [...notices, hunks.stdout].join('\n') };
  }

  #git(args: string[], options: GitOptions = {}) {
    const env = { GIT_DIR: this.repository.path, GIT_WORK_TREE: this.folder, GIT_INDEX_FILE: this.index };
    const rules = ['-c', `core.excludesFile=${this.rules}`];
    return git([...rules, ...args], { ...options, cwd: this.folder, env: { ...env, ...options.env } });
  }

  /** Finds the folder's build output as it is now, and has git ignore that. */
  async updateRules() {
    const excludes = CACHES.map((pattern) => `--exclude=${pattern}`);
    const listed = splitNul(
      (await this.#git(['ls-files', '-z', '-t', '--cached', '--others', ...excludes])).stdout,
    );
    const paths = (isNew: boolean) =>
      listed.flatMap((line) => (line.startsWith('?') === isNew ? line.slice(2) : []));
    const written = this.written.read().filter((path) => this.realPath(path) === path);
    // What an agent has written over, or into, is its own.
    const isWritten = (path: string) => written.some((own) => own === path || own.startsWith(`${path}/`));
    const provided = new Set(this.provided.read().filter((path) => !isWritten(path)));
    const untracked = paths(true).filter(
      (path) => !provided.has(path) && !foldersAbove(path).some((above) => provided.has(above.slice(0, -1))),
    );
    const outputs = outputFolders({ tracked: paths(false), untracked, written });
    const rules = ignoreRules([...outputs, ...provided], written);
    await writeFile(this.rules, rules);
    // A repository of format 1 has fixed rules, which would win over these.
    await rm(join(this.repository.path, 'info/exclude'), { force: true });
    return { untracked, written, outputs, rules };
  }

  /** Null if nothing in the folder has this path. */
  realPath(path: string): string | null {
    try {
      const real = relative(
        realpathSync.native(this.folder),
        realpathSync.native(resolve(this.folder, path)),
      );
      return real === '' || /^\.\.(\/|$)/.test(real) ? null : real;
    } catch {
      return null;
    }
  }

  async #dropStaleLock(): Promise<void> {
    await rm(`${this.index}.lock`, { force: true });
  }

  /** A scaffolding tool's `git init` would turn its folder into a submodule, whose files are not committed. */
  async #dropNestedRepositories(): Promise<void> {
    for (;;) {
      const untracked = splitNul(
        (await this.#git(['ls-files', '-z', '--others', '--exclude-standard'])).stdout,
      );
      const nested = untracked
        .filter((path) => path.endsWith('/'))
        .map((path) => join(this.folder, path, '.git'));
      if (!nested.some((path) => existsSync(path))) return;
      await removeTrees(...nested);
      await this.updateRules();
    }
  }
}
