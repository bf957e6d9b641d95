// A user's folder as git sees it. It is only read.
import { SetupError } from '@crewline/contracts';
import { execa } from 'execa';
import { existsSync, lstatSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Untracked, these stay behind also where no rule ignores them. */
const NEVER_SENT = ['node_modules', '.venv', '__pycache__', '.crewline'].map((name) => `--exclude=${name}/`);

/** Set when Crewline runs from a hook of git's, and then not about the folder that was named. */
const NO_REPOSITORY = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

export interface ProjectFile {
  path: string;
  isTracked: boolean;
}

export function git(folder: string, args: string[]) {
  const env = { ...NO_REPOSITORY, LC_ALL: 'C' };
  return execa('git', ['-c', 'core.fsmonitor=false', ...args], {
    cwd: folder,
    env,
    reject: false,
    maxBuffer: 2 ** 28,
  });
}

function refusal(folder: string, stderr: string): SetupError {
  return new SetupError(`git cannot list the files of ${folder}: ${stderr.split('\n', 1)[0]}`);
}

/** The top of the repository that holds the folder, and the way from there to it. Null outside any. */
export async function repositoryOf(folder: string): Promise<{ root: string; prefix: string } | null> {
  if (existsSync(join(folder, '.git'))) return { root: folder, prefix: '' };
  const { failed, stdout, stderr } = await git(folder, ['rev-parse', '--show-toplevel', '--show-prefix']);
  if (failed && !stderr.includes('not a git repository')) throw refusal(folder, stderr);
  const [root = '', prefix = ''] = stdout.split('\n');
  return failed ? null : { root, prefix };
}

/** What git tracks in the folder, and what it would pick up. A name that is not UTF-8 has U+FFFD in it. */
export async function listProject(folder: string): Promise<ProjectFile[]> {
  const repository = await repositoryOf(folder);
  const own = repository?.prefix === '' ? ['--git-dir=.git', '--work-tree=.'] : [];
  const files = repository ? await listWith(folder, own) : [];
  if (files.length > 0 || own.length > 0) return files;
  // A folder that is in no repository, or is ignored whole, borrows an empty one to read its ignore files.
  const borrowed = await mkdtemp(join(tmpdir(), 'crewline-list-'));
  try {
    await git(folder, ['init', '--quiet', '--bare', borrowed]);
    return await listWith(folder, [`--git-dir=${borrowed}`, '--work-tree=.']);
  } finally {
    await rm(borrowed, { recursive: true });
  }
}

async function listWith(folder: string, repository: string[]): Promise<ProjectFile[]> {
  const which = ['--cached', '--others', '--exclude-standard', ...NEVER_SENT];
  const { failed, stdout, stderr } = await git(folder, [...repository, 'ls-files', '-z', '-t', ...which]);
  if (failed) throw refusal(folder, stderr);
  const lines = stdout.split('\0').filter(Boolean);
  const listed = new Map(lines.map((line) => [line.slice(2), !line.startsWith('?')]));
  const environments = [...listed.keys()].flatMap((path) => /^(.+\/)pyvenv\.cfg$/.exec(path)?.[1] ?? []);
  const files: ProjectFile[] = [];
  for (const [path, isTracked] of listed) {
    if (!isTracked && environments.some((environment) => path.startsWith(environment))) continue;
    const entry = lstatSync(join(folder, path), { throwIfNoEntry: false });
    if (entry ? !entry.isDirectory() : path.includes('\ufffd')) files.push({ path, isTracked });
    // Git lists a submodule, or another repository inside this one, as one entry.
    else if (existsSync(join(folder, path, '.git')))
      for (const inner of await listProject(join(folder, path)))
        files.push({ ...inner, path: join(path, inner.path) });
  }
  return files;
}
