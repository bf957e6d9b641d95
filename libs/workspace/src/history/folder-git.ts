// The .git that commands find in a working folder. It is a copy that shares no file with anything, and once it
// is in place nothing outside the sandbox opens a file in it.
import { constants, lstatSync, readdirSync } from 'node:fs';
import { appendFile, chmod, copyFile, cp, lstat, mkdir, rename, unlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { removeTrees } from '../disk.ts';
import { EMPTY_TREE } from '../git.ts';
import { ATTRIBUTES, type Repository } from '../repository.ts';
import type { Commit } from './commit-graph.ts';
import { DraftRepository } from './draft-repository.ts';
import { JobHistory, type StoredHistory } from './job-history.ts';
import { rewriteCommits } from './rewrite.ts';

/** Files change owner when the sandbox's user gets them, which must not make git read them all again. */
const CONFIG = `\tcheckStat = minimal
\ttrustCtime = false
\tlogAllRefUpdates = false
[user]
\tname = Crewline
\temail = crewline@localhost
[gc]
\tauto = 0
`;

const MOST_STAMPED_FILES = 1_000;

export interface FolderGit {
  folder: string;
  treeish: string;
  /** The checkout's own files: its index, and the rules for what it does not deliver. */
  index: string;
  ignoreRules: string;
}

export async function writeFolderGit(
  repository: Repository,
  { folder, treeish, index, ignoreRules }: FolderGit,
) {
  const path = `${folder}.git-draft`;
  await removeTrees(path);
  const draft = await DraftRepository.create(path, [join(repository.path, 'objects')]);
  await appendFile(join(path, 'config'), CONFIG);
  await Promise.all(['info', 'hooks'].map((name) => mkdir(join(path, name))));
  await writeFile(join(path, 'info/attributes'), ATTRIBUTES);
  await copyFile(ignoreRules, join(path, 'info/exclude'));
  const head = await addCommits(repository, draft, treeish, '--compression=0');
  // The checkout's index knows which files are unchanged.
  await draft.bytes(['read-tree', '--reset', `--index-output=${join(path, 'index')}`, head], '', {
    cwd: folder,
    env: { GIT_INDEX_FILE: index, GIT_WORK_TREE: folder },
  });
  await draft.stopBorrowing();
  await removeOld(folder);
  await rename(path, join(folder, '.git'));
}

/**
 * Differs once a command has changed the folder's `.git`. Null if that is unreadable, or far larger than it was made.
 * Links are not followed. Change times are left out, since handing the folder to the sandbox's user moves them. A command
 * that forges the rest gains nothing: the next check runs the same project's code.
 */
export function stampOfGit(folder: string): string | null {
  const paths = [join(folder, '.git')];
  const stamps = [];
  try {
    for (const path of paths) {
      const stats = lstatSync(path, { bigint: true });
      if (stats.isDirectory()) paths.push(...readdirSync(path).map((name) => join(path, name)));
      if (paths.length > MOST_STAMPED_FILES) return null;
      stamps.push(`${path} ${stats.ino} ${stats.mode} ${stats.size} ${stats.mtimeNs}`);
    }
  } catch {
    return null;
  }
  return stamps.join('\n');
}

/** Gives a draft that borrows the job's objects its own copy of the history and of the job's commits. Returns its head. */
export async function addCommits(
  repository: Repository,
  draft: DraftRepository,
  treeish: string,
  ...packing: string[]
) {
  const history = new JobHistory(dirname(repository.path));
  const stored = await history.read();
  const packs = join(draft.path, 'objects/pack');
  if (stored)
    await cp(join(history.objects, 'pack'), packs, { recursive: true, mode: constants.COPYFILE_FICLONE });
  const head = await commitFor(repository, draft, treeish, stored);
  await draft.setRefs({ tags: [], shallow: [], ...stored, head });
  if (head !== stored?.head)
    await draft.packInto(packs, stored ? [head, `^${stored.head}`] : [head], ...packing);
  return head;
}

/** The job's commits up to the treeish, on top of the user's if there are any. */
async function commitFor(
  repository: Repository,
  draft: DraftRepository,
  treeish: string,
  stored: StoredHistory | null,
): Promise<string> {
  const [object] = await draft.describe([treeish]);
  if (object?.type === 'commit' && !stored) return object.id;
  const tip = object?.type === 'commit' ? object.id : '--branches=[m]ain';
  const log = await repository.git([
    'log',
    '-z',
    '--format=%H %T%nauthor %an <%ae> %at +0000%ncommitter %cn <%ce> %ct +0000%n%n%B',
    tip,
  ]);
  let chain = log
    .split('\0')
    .filter(Boolean)
    .map((entry) => {
      const [id = '', tree = ''] = entry.split(/\s/, 2);
      return { id, tree, text: Buffer.from(entry).toString('latin1') };
    });

  if (object?.type !== 'commit') {
    const tree = object?.id || EMPTY_TREE;
    const same = chain.findIndex((commit) => commit.tree === tree);
    const made = { id: tree, tree, text: withMessage(chain[0]?.text ?? '', 'Work in progress') };
    chain = same >= 0 ? chain.slice(same) : [made, ...chain];
    if (!stored && chain[0] !== made) return chain[0]?.id ?? '';
  }

  const baseAt = stored ? chain.findIndex(({ id }) => id === stored.base) : 1;
  const base = chain[baseAt];
  const own = baseAt < 0 ? chain : chain.slice(0, baseAt);
  if (stored && base && base.tree !== stored.tree)
    own.push({ ...base, text: withMessage(base.text, 'Changes that were not committed') });
  const root = stored?.head ?? base?.id;
  const commits = own.map((commit, at): Commit & { text: string } => {
    const parent = own[at + 1]?.id ?? root;
    return { ...commit, parents: parent ? [parent] : [] };
  });
  if (!commits[0]) return root ?? '';
  return (await rewriteCommits(draft, commits)).get(commits[0].id) ?? '';
}

const withMessage = (text: string, message: string) => `${text.split('\n\n', 1)[0]}\n\n${message}\n`;

/** A command may have left a link or a file there, or made the folder read-only. */
async function removeOld(folder: string): Promise<void> {
  await chmod(folder, ((await lstat(folder)).mode & 0o777) | 0o700);
  const path = join(folder, '.git');
  const old = await lstat(path).catch(() => null);
  if (old) await (old.isDirectory() ? removeTrees(path) : unlink(path));
}
