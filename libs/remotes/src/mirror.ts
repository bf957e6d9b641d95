import { describeSize, limits } from '@crewline/contracts';
import { bytesOnDisk, lock, packHistory, removeTrees, Repository } from '@crewline/workspace';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import type { Remote } from './reach.ts';
import { RemoteError, remoteGit } from './remote-git.ts';

export interface RemoteRefs {
  defaultBranch: string | null;
  /** By full name, as in refs/heads/main. */
  tips: Map<string, string>;
}

const KEPT_MS = 30 * 24 * 3_600_000;
const ALL_REFS = ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*'];

const digest = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 32);

/** A remote repository's objects on this machine, so that a later job fetches only what is new. */
export class Mirror {
  readonly folder: string;
  readonly repository: Repository;

  private constructor(
    readonly remote: Remote,
    readonly signal: AbortSignal | undefined,
  ) {
    this.folder = join(remote.mirrors, digest(remote.url));
    this.repository = new Repository(join(this.folder, 'repository.git'));
  }

  static async open(remote: Remote, signal?: AbortSignal): Promise<Mirror> {
    const mirror = new Mirror(remote, signal);
    await mkdir(mirror.folder, { recursive: true, mode: 0o700 });
    await utimes(mirror.folder, new Date(), new Date());
    await mirror.repository.ensure();
    await removeUnused(remote.mirrors);
    return mirror;
  }

  get objects(): string {
    return join(this.repository.path, 'objects');
  }

  /** It always asks the remote, so nobody reads a mirror whose access has been taken away. */
  async listRefs(): Promise<RemoteRefs> {
    const args = ['ls-remote', '--symref', '--', this.remote.url];
    const listed = await remoteGit(this.remote, this.repository.path, args, 'read', this.signal);
    const tips = new Map(
      [...listed.matchAll(/^([0-9a-f]{40,})\t(.+)/gm)].map(([, id = '', name = '']) => [name, id]),
    );
    return { defaultBranch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listed)?.[1] ?? null, tips };
  }

  /** Fetches a branch, a tag or a commit, and returns the commit. Null stands for the default branch. */
  async fetch({ tips }: RemoteRefs, ref: string | null): Promise<string> {
    const names = ref === null ? ['HEAD'] : [`refs/heads/${ref}`, `refs/tags/${ref}`, ref];
    const name = names.find((one) => tips.has(one));
    const wanted = name ? tips.get(name) : /^[0-9a-f]{7,40}$/i.test(ref ?? '') && ref;
    const commit = wanted && (await this.fetchCommit(wanted, name));
    if (commit) return commit;
    const lack =
      ref === null
        ? 'no default branch with a commit. Name a branch, as in URL#main'
        : `no branch, tag or commit named ${ref}`;
    throw new RemoteError(`${this.remote.url} has ${lack}.`, 'wrong');
  }

  /** Null if the remote has no such commit. `name` is a ref that leads to it. */
  async fetchCommit(id: string, name?: string): Promise<string | null> {
    const found = async () =>
      (await this.repository.git(['rev-parse', '--quiet', '--verify', `${id}^{commit}`], {
        reject: false,
      })) || null;
    const known = await found();
    if (known) return known;
    using _ = await lock(join(this.folder, 'lock'), this.signal);
    // Under its own name, a branch `a` that has gone would be in the way of a new branch `a/b`.
    await this.#download(name ? [`+${name}:refs/fetched/${digest(name)}`] : ALL_REFS);
    // Not every server hands out a commit that no branch or tag leads to.
    if (!(await found()) && id.length === 40) await this.#download([`+${id}:refs/wanted`]).catch(() => {});
    return found();
  }

  /** What a job's folders show as the history of this commit. */
  async history(head: string): Promise<Buffer | null> {
    const listed = await this.repository.git([
      'for-each-ref',
      '--format=%(objectname)%(refname:strip=2)',
      'refs/tags',
    ]);
    const tags = listed
      .split('\n')
      .flatMap((line) => (line ? { id: line.slice(0, 40), name: line.slice(40) } : []));
    const cut = join(this.repository.path, 'shallow');
    const shallow = existsSync(cut) ? (await readFile(cut, 'utf8')).split('\n').filter(Boolean) : [];
    const source = { objects: this.objects, prefix: '', head, tags, shallow, withheld: async () => [] };
    using _ = await lock(join(this.folder, 'history-lock'), this.signal);
    // With the lock held, an earlier draft can only be a dead process's.
    const scratch = join(this.folder, 'drafts');
    await removeTrees(scratch);
    await mkdir(scratch);
    return (await packHistory({ ...source, scratch }))?.bytes ?? null;
  }

  async #download(refspecs: string[]): Promise<void> {
    const { path } = this.repository;
    // The lock is held, so git's own can only be a dead process's.
    for (const name of await readdir(path, { recursive: true }))
      if (/\.lock$|\/tmp_pack_/.test(name)) await rm(join(path, name), { force: true });
    const tooLarge = new AbortController();
    const limit = new RemoteError(
      `${this.remote.url} is over the limit of ${describeSize(limits.mirrorBytes)}.`,
      'wrong',
    );
    const watch = setInterval(
      () => void bytesOnDisk(path).then((bytes) => bytes > limits.mirrorBytes && tooLarge.abort(limit)),
      2_000,
    );
    const signal = AbortSignal.any([tooLarge.signal, ...(this.signal ? [this.signal] : [])]);
    const args = [
      'fetch',
      '--quiet',
      '--force',
      '--prune',
      '--update-shallow',
      '--no-recurse-submodules',
      '--',
      this.remote.url,
      ...refspecs,
    ];
    try {
      await remoteGit(this.remote, path, args, 'fetch', signal);
    } finally {
      clearInterval(watch);
    }
  }
}

async function removeUnused(mirrors: string): Promise<void> {
  for (const name of await readdir(mirrors)) {
    const usedAt = (await stat(join(mirrors, name)).catch(() => null))?.mtimeMs ?? Infinity;
    if (usedAt < Date.now() - KEPT_MS) await removeTrees(join(mirrors, name));
  }
}
