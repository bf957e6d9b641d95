import { execa } from 'execa';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export function putFiles(folder: string, files: Record<string, string | Buffer>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

export async function git(folder: string, ...args: string[]) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@localhost', '-c', 'commit.gpgSign=false'];
  return (await execa('git', [...identity, ...args], { cwd: folder })).stdout;
}

/** A user's repository with one commit, and other files lying in it. */
export async function userRepository(
  parent: string,
  tracked: Record<string, string | Buffer>,
  untracked = {},
) {
  const folder = mkdtempSync(join(parent, "user's project "));
  putFiles(folder, tracked);
  await git(folder, 'init', '--quiet');
  await git(folder, 'add', '--all', '--force');
  await git(folder, 'commit', '--quiet', '--message=Begin');
  putFiles(folder, untracked);
  return folder;
}
