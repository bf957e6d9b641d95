// A working folder in the bucket: a chain of saves, each with what changed since the one before. A save holds what
// git would deliver and what the agent wrote. Packages, build output and other ignored files are made again.
import { randomUUID } from 'node:crypto';
import { existsSync, lstatSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import type { Checkout } from '../checkout.ts';
import { removeTrees } from '../disk.ts';
import { EMPTY_TREE, git, gitStream, splitNul, type GitOptions } from '../git.ts';
import { DraftRepository } from '../history/draft-repository.ts';
import type { JobFolder } from '../job-folder.ts';
import { jobKey } from './file-store.ts';
import type { Objects } from './objects.ts';

const EMPTY_BLOB = 'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391';

const saveSchema = z.object({
  previous: z.string().nullable(),
  /** The folder at its latest scan. `hasPack` says that a pack beside this save has what was new in that. */
  tree: z.string(),
  hasPack: z.boolean(),
  /** What file tools wrote since the save before. It spares their steps the scan. */
  files: z.array(z.object({ path: z.string(), mode: z.string(), base64: z.string() })),
  written: z.array(z.string()),
  told: z.array(z.string()),
});
type Save = z.infer<typeof saveSchema>;

/** Which save the folder on this disk has grown from. */
interface Mark {
  save: string | null;
  previous?: string | null;
  tree: string;
  hasFiles: boolean;
}

/** The caller holds the lane's lock. */
export class FolderSaves {
  readonly checkout: Checkout;
  /** A repository of its own keeps what is never delivered out of the job's. */
  readonly #scans: string;

  constructor(
    private readonly objects: Objects,
    private readonly folder: JobFolder,
    lane: string,
  ) {
    this.checkout = folder.checkout(lane);
    this.#scans = this.checkout.savesFolder;
  }

  /** Undefined if this disk has no such folder. Null if nothing has changed it since it began. */
  get latest(): string | null | undefined {
    return existsSync(this.checkout.folder) ? this.#mark()?.save : undefined;
  }

  /** Also if it is one save ahead, as after a step that was stopped between its save and its commit. */
  hasGrownFrom(save: string | null): boolean {
    return this.latest === save || (this.latest !== undefined && this.#mark()?.previous === save);
  }

  /** Starts a new chain, for a folder that has just been made. */
  async begin(commit: string | null): Promise<void> {
    await Promise.all([this.folder.repository.ensure(), removeTrees(this.#scans)]);
    await DraftRepository.create(this.#scans, [join(this.folder.repository.path, 'objects')]);
    await cp(join(this.folder.repository.path, 'info'), join(this.#scans, 'info'), { recursive: true });
    this.#setMark({ save: null, tree: await this.folder.repository.treeOf(commit), hasFiles: false });
  }

  /** From now on the folder is not to be trusted. */
  forget(): void {
    rmSync(join(this.#scans, 'mark'), { force: true });
  }

  /** Saves these files alone. */
  async saveFiles(paths: string[]): Promise<void> {
    const files = [...new Set(paths.flatMap((path) => this.checkout.realPath(path) ?? []))].flatMap(
      (path) => {
        const file = join(this.checkout.folder, path);
        const stats = lstatSync(file);
        const mode = stats.mode & 0o100 ? '100755' : '100644';
        return stats.isFile() ? { path, mode, base64: readFileSync(file, 'base64') } : [];
      },
    );
    if (files.length > 0) await this.#save({ files });
  }

  /** Saves whatever has changed. */
  async saveAll(): Promise<void> {
    const tree = await this.#scan().catch(async () => {
      // Nothing in the scans' repository is synced, so a power loss may have damaged it.
      await this.begin(null);
      return this.#scan();
    });
    const before = this.#mark();
    if (tree !== before?.tree || before.hasFiles) await this.#save({ tree, hasPack: tree !== before?.tree });
  }

  /** Puts a save's files into the job's repository. Null if the store has lost it. */
  async fetch(id: string): Promise<Pick<Save, 'tree' | 'written' | 'told'> | null> {
    const { repository } = this.folder;
    const chain: Save[] = [];
    await repository.ensure();
    for (let next: string | null = id; next;) {
      const json = await this.objects.text(this.#key(`${next}.json`));
      if (json === null) return null;
      const save = saveSchema.parse(JSON.parse(json));
      if (save.hasPack)
        await repository.git(['unpack-objects', '-q'], {
          input: this.objects.open(this.#key(`${next}.pack`)),
        });
      chain.push(save);
      next = save.previous;
    }
    const files = new Map<string, Save['files'][number]>();
    for (const save of chain.toReversed()) {
      if (save.files.length === 0) files.clear();
      for (const file of save.files) files.set(file.path, file);
    }
    const blobs = [];
    for (const { path, mode, base64 } of files.values())
      blobs.push({ path, mode, blob: await repository.storeText(Buffer.from(base64, 'base64')) });
    const [last] = chain;
    return last ? { ...last, tree: await repository.overlay(last.tree, blobs) } : null;
  }

  async #save(news: Partial<Save>): Promise<void> {
    const { save: previous = null, tree: before = EMPTY_TREE } = this.#mark() ?? {};
    const { written, told } = this.checkout;
    const lists = { written: written.read(), told: told.read() };
    const save: Save = { previous, tree: before, hasPack: false, files: [], ...lists, ...news };
    const id = randomUUID();
    const pack = () =>
      gitStream([`--git-dir=${this.#scans}`, 'pack-objects', '--quiet', '--revs', '--window=0', '--stdout'], {
        input: `${save.tree}\n^${before}\n`,
      });
    await Promise.all([
      this.objects.put(this.#key(`${id}.json`), JSON.stringify(save)),
      save.hasPack && this.objects.put(this.#key(`${id}.pack`), pack()),
    ]);
    this.#setMark({ save: id, previous, tree: save.tree, hasFiles: save.files.length > 0 });
  }

  /** It has an index of its own, since the checkout's must go on telling new files from tracked ones. */
  async #scan(): Promise<string> {
    const index = join(this.#scans, 'index');
    rmSync(`${index}.lock`, { force: true });
    // Git trusts no file that is as young as its index, so the copy keeps its time.
    if (!existsSync(index) && existsSync(this.checkout.index))
      await cp(this.checkout.index, index, { preserveTimestamps: true });
    const { untracked, written } = await this.checkout.updateRules();
    if (untracked.some((path) => path.endsWith('/'))) await this.#openNestedRepositories();
    const added = await this.#git(['add', '--all', '--ignore-errors'], { reject: false });
    if (added.exitCode !== 0 && added.exitCode !== 1) throw new Error(`git add failed: ${added.stderr}`);
    if (written.length > 0) {
      const input = written.map((path) => `${path}\0`).join('');
      await this.#git(['update-index', '--add', '--remove', '-z', '--stdin'], { input, reject: false });
    }
    return (await this.#git(['write-tree'])).stdout;
  }

  /** Git looks into a repository in the folder only if its index has a path there. The next `add` drops that path. */
  async #openNestedRepositories(): Promise<void> {
    for (;;) {
      const others = splitNul((await this.#git(['ls-files', '-z', '--others', '--exclude-standard'])).stdout);
      const nested = others.filter((path) => path.endsWith('/') && !path.includes('\ufffd'));
      if (nested.length === 0) return;
      const input = nested.map((path) => `100644 ${EMPTY_BLOB}\t${path}.crewline-none\0`).join('');
      await this.#git(['update-index', '-z', '--index-info'], { input });
    }
  }

  #git(args: string[], options: GitOptions = {}) {
    const settings = ['-c', 'core.fsync=none', '-c', `core.excludesFile=${this.checkout.rules}`];
    const place = [`--git-dir=${this.#scans}`, `--work-tree=${this.checkout.folder}`];
    return git([...settings, ...place, ...args], { ...options, cwd: this.checkout.folder });
  }

  #mark(): Mark | null {
    const file = join(this.#scans, 'mark');
    const json = existsSync(file) && readFileSync(file, 'utf8');
    return json ? (JSON.parse(json) as Mark) : null;
  }

  #setMark(mark: Mark): void {
    writeFileSync(join(this.#scans, 'mark.partial'), JSON.stringify(mark));
    renameSync(join(this.#scans, 'mark.partial'), join(this.#scans, 'mark'));
  }

  #key(name: string): string {
    return jobKey(this.folder.id, 'folders', name);
  }
}
