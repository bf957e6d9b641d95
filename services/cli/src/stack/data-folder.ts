import { errorMessage, SetupError } from '@crewline/contracts';
import { secureDataFolder } from '@crewline/settings';
import { checkDataFormat, tryLock, type FileLock } from '@crewline/workspace';
import { lstatSync, mkdtempSync, readlinkSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';

/** A socket's whole path must fit in about 100 bytes. */
const LONGEST_PARENT = 60;

export function prepareDataFolder(dataFolder: string): void {
  const failure = secureDataFolder(dataFolder);
  try {
    if (failure) throw new Error(failure);
    writeFileSync(join(dataFolder, 'stack.lock'), '', { flag: 'a', mode: 0o600 });
  } catch (error) {
    throw new SetupError(
      `The data folder cannot be written (${errorMessage(error)}). Fix it, or set CREWLINE_DATA_DIR.`,
    );
  }
  checkDataFormat(dataFolder);
}

/** Null if a stack, or its Redis, is still running on this folder. */
export function lockDataFolder(dataFolder: string): Promise<FileLock | null> {
  return tryLock(join(dataFolder, 'stack.lock'));
}

/** It names the data folder's inode, so that a copy of a running stack's folder does not lead to that stack. */
const prefixFor = (dataFolder: string) =>
  `crewline-${statSync(dataFolder, { bigint: true }).ino.toString(36).slice(-7)}-`;

/** The private folder with the stack's sockets, which the data folder's `sockets` links to. */
export function socketFolder(dataFolder: string): string | null {
  try {
    const folder = readlinkSync(join(dataFolder, 'sockets'));
    // Once the folder of a killed stack has been cleared away, any account can make one of that name.
    const { uid, mode } = lstatSync(folder);
    const isPrivate = [process.getuid?.(), statSync(dataFolder).uid].includes(uid) && (mode & 0o077) === 0;
    return isPrivate && basename(folder).startsWith(prefixFor(dataFolder)) ? folder : null;
  } catch {
    return null;
  }
}

/** Where a stack's own Redis listens, for as long as it runs. */
export const redisSocket = (sockets: string) => join(sockets, 'redis.sock');

export function makeSocketFolder(dataFolder: string): string {
  removeSocketFolder(dataFolder);
  const parent = Buffer.byteLength(tmpdir()) <= LONGEST_PARENT ? tmpdir() : '/tmp';
  const folder = mkdtempSync(join(parent, prefixFor(dataFolder)));
  symlinkSync(folder, join(dataFolder, 'sockets'));
  return folder;
}

export function removeSocketFolder(dataFolder: string): void {
  const folder = socketFolder(dataFolder);
  if (folder) rmSync(folder, { recursive: true, force: true });
  rmSync(join(dataFolder, 'sockets'), { force: true });
}
