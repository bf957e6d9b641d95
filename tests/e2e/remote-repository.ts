import { execa } from 'execa';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { putFiles } from './project-folder.ts';

const SETTINGS = ['user.name=Test', 'user.email=test@example.com', 'protocol.file.allow=always'];

export const gitIn =
  (cwd: string) =>
  async (...args: string[]) =>
    (await execa('git', [...SETTINGS.flatMap((one) => ['-c', one]), ...args], { cwd })).stdout;

/** A bare repository, and the user's clone of it, which has pushed these files. */
export async function remoteRepository(parent: string, files: Record<string, string>) {
  const name = randomUUID();
  const [bare, clone] = [join(parent, `${name}.git`), join(parent, name)];
  await gitIn(parent)('init', '-q', '--bare', '--initial-branch=main', bare);
  await gitIn(parent)('init', '-q', '--initial-branch=main', clone);
  const git = gitIn(clone);
  await git('remote', 'add', 'origin', bare);

  const edit = (changed: Record<string, string>) => putFiles(clone, changed);
  async function push(changed: Record<string, string>, message = 'Change files'): Promise<string> {
    edit(changed);
    await git('add', '-A');
    await git('commit', '-qm', message);
    await git('push', '-qu', 'origin', 'HEAD');
    return git('rev-parse', 'HEAD');
  }
  const first = await push(files, 'Begin');
  return { name, url: `file://${bare}`, bare, clone, git, remote: gitIn(bare), edit, push, first };
}
