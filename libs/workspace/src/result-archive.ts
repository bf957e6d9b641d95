// A result as a .tar.gz. The tar program keeps names that are not UTF-8 and links to absolute paths, where
// Node's tar fails on the first and rewrites the second.
import { execa } from 'execa';
import { readdir } from 'node:fs/promises';
import type { Readable } from 'node:stream';

/** The user's own options for tar are left out, and macOS adds no files of its own. */
const OPTIONS = { extendEnv: false, env: { PATH: process.env.PATH, COPYFILE_DISABLE: '1' } };

const NO_OWNER = process.platform === 'darwin' ? ['--uid=0', '--gid=0'] : ['--owner=0', '--group=0'];

export async function packResult(folder: string): Promise<Readable> {
  const args = ['-czf', '-', '--numeric-owner', ...NO_OWNER, '--', ...(await readdir(folder))];
  return execa('tar', args, { ...OPTIONS, cwd: folder, buffer: false, encoding: 'buffer' }).readable();
}

export async function unpackResult(archive: Readable, folder: string): Promise<void> {
  await execa('tar', ['-xzf', '-', '--no-same-owner'], { ...OPTIONS, cwd: folder, input: archive });
}
