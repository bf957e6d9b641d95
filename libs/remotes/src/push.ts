// The job's commits, made again on the remote's own commit. The same input gives the same ids.
import { listNames } from '@crewline/contracts';
import { DraftRepository, removeTrees, Repository, type FileChange } from '@crewline/workspace';
import { join } from 'node:path';
import { pointersAmong } from './large-files.ts';
import { SUBMODULE_MODE } from './lay-out.ts';
import type { Mirror } from './mirror.ts';
import { RemoteError, remoteGit } from './remote-git.ts';

export interface Work {
  repository: Repository;
  /** The job's commit with the files that the remote has, and its result. */
  fork: string | null;
  result: string;
}

const SEARCHED_COMMITS = 200;

/** The result's commit, if an earlier run of this step has pushed it to the branch with this tip. */
export async function findPushed(
  mirror: Mirror,
  tip: string,
  { repository, result }: Work,
): Promise<string | null> {
  const identities = async (where: Repository, commit: string, count: number) =>
    (await where.git(['log', '-z', `--max-count=${count}`, '--format=%H %ae %at %B', commit])).split('\0');
  const [own = ''] = await identities(repository, result, 1);
  const theirs = await identities(mirror.repository, tip, SEARCHED_COMMITS);
  return theirs.find((entry) => entry.slice(40) === own.slice(40))?.slice(0, 40) ?? null;
}

/** Never by force. `onto` has the files of the work's fork. Returns the branch's new tip. */
export async function pushCommits(
  mirror: Mirror,
  work: Work,
  onto: string,
  branch: string,
  scratch: string,
): Promise<string> {
  const { repository, fork, result } = work;
  const whole = await repository.changes(fork, result);
  await refuseForeignFiles(mirror.repository, onto, whole);
  await removeTrees(scratch);
  await DraftRepository.create(scratch, [mirror.objects, join(repository.path, 'objects')]);
  const draft = new Repository(scratch);

  const kept = new Set(whole.map(({ path }) => path));
  let tip = onto;
  for (const { id, parent, message, date } of await repository.commitsSince(fork, result)) {
    // A file that is not in the result is left out of every commit, since it may have been a slip, or a secret.
    const own = (await repository.changes(parent, id)).filter(({ path }) => kept.has(path));
    const tree = await (id === result ? draft.overlay(onto, whole) : draft.overlay(tip, own));
    if (tree !== (await draft.treeOf(tip)) || (id === result && tip !== onto))
      tip = await draft.commitTree(tree, tip, message, date);
  }
  const options = ['--quiet', '--no-follow-tags', '--no-signed', '--recurse-submodules=no'];
  const args = ['push', ...options, '--', mirror.remote.url, `${tip}:refs/heads/${branch}`];
  await remoteGit(mirror.remote, scratch, args, `push ${branch} to`, mirror.signal);
  return tip;
}

/** The content of a submodule or of a large file is kept elsewhere, so a commit here cannot change it. */
async function refuseForeignFiles(mirror: Repository, commit: string, changes: FileChange[]): Promise<void> {
  const files = await mirror.files(commit);
  const submodules = files.filter(({ mode }) => mode === SUBMODULE_MODE);
  const written = new Set(changes.flatMap(({ path, kind }) => (kind === 'deleted' ? [] : path)));
  const foreign = [
    ...changes.filter(({ path }) => submodules.some((one) => `${path}/`.startsWith(`${one.path}/`))),
    ...(await pointersAmong(
      mirror,
      files.filter(({ path }) => written.has(path)),
    )),
  ].map(({ path }) => path);
  if (foreign.length > 0)
    throw new RemoteError(
      `The job changed files of a submodule or of Git LFS, which it cannot push: ${listNames(foreign, 5)}.`,
      'refused',
    );
}
