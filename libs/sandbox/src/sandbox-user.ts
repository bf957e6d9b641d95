import { execFile } from 'node:child_process';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { runBriefly } from '@crewline/programs';
import { SYSTEM_PATH } from './machine/toolchains.ts';

/** Whom root's commands run as. No distribution hands this id out, whereas services share `nobody`. */
const SANDBOX_USER_ID = 60999;

/** Whom a root executor runs one command as. */
export interface CommandUser {
  uid: number;
  gid: number;
  /** May read and write whatever is mounted for it, regardless of modes, but owns none of it. */
  overridesModes?: true;
}

export const sandboxUser: CommandUser = { uid: SANDBOX_USER_ID, gid: SANDBOX_USER_ID };

/**
 * A personal folder is changed as its owner, unless that is root: even with no capabilities, user 0 could
 * leave a set-user-id program behind, or change the modes of the machine's devices.
 */
export function userFor(owner: { uid: number; gid: number }): CommandUser {
  if (owner.uid === 0) return { ...sandboxUser, overridesModes: true };
  return { uid: owner.uid, gid: owner.gid || SANDBOX_USER_ID };
}

/** Gives root what the sandbox's user made in a folder of root's. chown clears any set-user-id bit. */
export async function giveToRoot(folder: string, gid: number, skipped: string[]): Promise<void> {
  const prune = skipped.flatMap((path) => ['-samefile', join(folder, path), '-prune', '-o']);
  const chown = ['-execdir', 'chown', '-h', `--from=${SANDBOX_USER_ID}`, `0:${gid}`, '{}', '+'];
  const args = [folder, '-ignore_readdir_race', ...prune, '-uid', String(SANDBOX_USER_ID), ...chown];
  await promisify(execFile)('find', args, { env: { PATH: SYSTEM_PATH } });
}

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

/** GNU chown walks by descriptor, so a link that is swapped in on the way does not lead it out. */
export async function giveToSandboxUser(folder: string): Promise<void> {
  const args = ['-hRP', '--from=0', `${SANDBOX_USER_ID}:${SANDBOX_USER_ID}`, '--', resolve(folder)];
  const { exitCode, stderr } = await runBriefly('chown', args, { env: { PATH: SYSTEM_PATH } });
  // A running command may delete files meanwhile.
  const complaints = stderr.match(/^chown: .*/gm) ?? [''];
  if (exitCode !== 0 && !complaints.every((line) => line.endsWith('No such file or directory')))
    throw new Error(stderr.trim());
}
