// A commit's files in a folder, as a full clone would have them: with submodules, and with what Git LFS holds.
import { describeSize, limits, oneLine, plural, type LeftOut } from '@crewline/contracts';
import { randomUUID } from 'node:crypto';
import { mkdir, realpath, rm } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { fillLargeFiles, pointersAmong } from './large-files.ts';
import { Mirror } from './mirror.ts';
import type { Reach } from './reach.ts';
import { RemoteError } from './remote-git.ts';

export const SUBMODULE_MODE = '160000';

const sizeOf = (files: { size: number }[]) => files.reduce((sum, { size }) => sum + size, 0);

export async function layOut(top: Mirror, topCommit: string, folder: string, reach: Reach) {
  await mkdir(folder, { recursive: true });
  const root = await realpath(folder);
  const [paths, leftOut]: [string[], LeftOut[]] = [[], []];
  let [bytes, submodules] = [0, 0];

  async function place(mirror: Mirror, commit: string, prefix: string): Promise<void> {
    const { repository } = mirror;
    const entries = await repository.files(commit);
    const files = entries.filter(({ mode }) => mode !== SUBMODULE_MODE);
    for (const { path } of files) paths.push(prefix + path);
    bytes += sizeOf(files);
    if (bytes > limits.unpackedBytes || paths.length > limits.unpackedFiles) {
      const limit = `${describeSize(limits.unpackedBytes)} or ${plural(limits.unpackedFiles, 'file')}`;
      throw new RemoteError(`${top.remote.url} is over the limit of ${limit}.`, 'wrong');
    }
    const here = join(root, prefix);
    const env = { GIT_WORK_TREE: here, GIT_INDEX_FILE: join(mirror.folder, `index-${randomUUID()}`) };
    await repository
      .git(['read-tree', '--reset', '-u', commit], { cwd: here, env })
      .finally(() => rm(env.GIT_INDEX_FILE, { force: true }));

    const pointers = await pointersAmong(repository, files);
    const missing = await fillLargeFiles(mirror, pointers, here, limits.unpackedBytes - bytes);
    bytes += sizeOf(pointers) - sizeOf(missing);
    leftOut.push(...missing.map(({ path, reason }) => ({ path: prefix + path, reason })));

    for (const { path, blob } of entries.filter(({ mode }) => mode === SUBMODULE_MODE)) {
      const why = await placeSubmodule(await submoduleUrl(mirror, commit, path), blob, prefix + path);
      if (why) leftOut.push({ path: prefix + path, reason: `a submodule that is missing, since ${why}` });
    }
  }

  /** Returns why it could not. */
  async function placeSubmodule(url: string | null, commit: string, path: string): Promise<string | null> {
    const remote = url && reach(url);
    if (!remote) return url ? 'its host is not allowed' : '.gitmodules gives no URL for it';
    if (++submodules > limits.submodules) return `a job takes at most ${limits.submodules}`;
    if ((await realpath(join(root, path)).catch(() => '')) !== join(root, path))
      return 'its path is not a folder';
    try {
      const mirror = await Mirror.open(remote, top.signal);
      await mirror.listRefs();
      if (!(await mirror.fetchCommit(commit))) return 'its repository lacks the commit';
      await place(mirror, commit, `${path}/`);
      return null;
    } catch (error) {
      if (!(error instanceof RemoteError) || error.kind === 'wrong') throw error;
      return oneLine(error.message, 300);
    }
  }

  await place(top, topCommit, '');
  return { paths, leftOut };
}

async function submoduleUrl(
  { repository, remote }: Mirror,
  commit: string,
  path: string,
): Promise<string | null> {
  const listed = await repository.git(['config', '-z', '--list', `--blob=${commit}:.gitmodules`], {
    reject: false,
  });
  const values = new Map(listed.split('\0').map((entry) => entry.split('\n', 2) as [string, string]));
  const [key] = [...values].find(([name, value]) => name.endsWith('.path') && value === path) ?? [];
  const url = key && values.get(key.replace(/path$/, 'url'));
  if (!url || !/^\.\.?\//.test(url)) return url?.replace(/^\//, 'file:///') || null;
  const [, host = '', place = ''] = /^(\w+:\/\/[^/]*|[^:]*:)(.*)/.exec(remote.url) ?? [];
  return host + posix.join(place, url);
}
