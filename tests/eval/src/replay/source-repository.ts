// A copy of the repository that is replayed. The original is only read.
import { SetupError } from '@crewline/contracts';
import { execa } from 'execa';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, writeFile } from 'node:fs/promises';
import { devNull } from 'node:os';
import { join, resolve } from 'node:path';

/** No setting of the developer's may change what is checked out, or the form of a patch. */
const OPTIONS = {
  extendEnv: false,
  env: {
    PATH: process.env.PATH,
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_LITERAL_PATHSPECS: '1',
  },
  maxBuffer: 2 ** 28,
};

export async function git(cwd: string, args: string[], input: string | Uint8Array = ''): Promise<string> {
  return (await execa('git', args, { ...OPTIONS, cwd, input })).stdout;
}

export async function gitBytes(cwd: string, args: string[]): Promise<Buffer> {
  const options = { ...OPTIONS, cwd, encoding: 'buffer', stripFinalNewline: false } as const;
  return Buffer.from((await execa('git', args, options)).stdout);
}

export interface Fix {
  /** The top of the copy, which has the parent checked out, and the way from there to the project. */
  root: string;
  prefix: string;
  parent: string;
  commit: string;
  subject: string;
}

/** Checks out the commit's first parent in `root`, with the history and the tags. */
export async function checkOutParent(folder: string, revision: string, root: string): Promise<Fix> {
  const find = (name: string, problem: string) =>
    git(folder, ['rev-parse', '--verify', '--end-of-options', `${name}^{commit}`]).catch(() => {
      throw new SetupError(problem);
    });
  const commit = await find(revision, `${folder} is not a repository with a commit ${revision}.`);
  const parent = await find(`${commit}^`, `${revision} has no parent in ${folder}.`);
  await copyAt(folder, parent, root);
  const prefix = await git(folder, ['rev-parse', '--show-prefix']);
  return { root, prefix, parent, commit, subject: await git(root, ['log', '-1', '--format=%s', commit]) };
}

export async function copyAt(source: string, commit: string, copy: string): Promise<void> {
  const pathOf = async (name: string) =>
    resolve(source, await git(source, ['rev-parse', '--git-path', name]));
  await mkdir(copy, { recursive: true });
  await git(copy, ['init', '--quiet', '--initial-branch=main']);
  await writeFile(join(copy, '.git/objects/info/alternates'), `${await pathOf('objects')}\n`);
  const shallow = await pathOf('shallow');
  if (existsSync(shallow)) await copyFile(shallow, join(copy, '.git/shallow'));
  // A later tag would lead a model to the fix.
  const tags = await git(source, [
    'for-each-ref',
    '--format=%(objectname) %(refname)',
    `--merged=${commit}`,
    'refs/tags',
  ]);
  if (tags) await writeFile(join(copy, '.git/packed-refs'), `${tags}\n`);
  await git(copy, ['reset', '--quiet', '--hard', commit]);

  // Submodules that the original has checked out are part of what `--from` sends.
  const top = resolve(source, await git(source, ['rev-parse', '--show-cdup']));
  const entries = await git(copy, ['ls-tree', '-r', '-z', commit]);
  for (const [, id = '', path = ''] of entries.matchAll(/(?:^|\0)160000 commit (\w+)\t([^\0]+)/g)) {
    if (!existsSync(join(top, path, '.git'))) continue;
    await copyAt(join(top, path), id, join(copy, path)).catch(() => {
      throw new SetupError(`The submodule ${path} lacks the commit ${id}. Fetch it first.`);
    });
  }
}

/** From the parent to a tree, with paths as the project's folder has them. */
export function diffArguments({ prefix, parent }: Fix, to: string, ...options: string[]): string[] {
  const relative = prefix ? [`--relative=${prefix}`] : [];
  return ['diff-tree', '-r', '--no-renames', '--ignore-submodules', ...relative, ...options, parent, to];
}
