import { spawn, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Twice, since a killed process's children may write for a moment longer. */
const CLEAN_UP = 'read -r _; rm -rf -- "$0"; sleep 2; rm -rf -- "$0"';

const cleaners = new Map<string, ChildProcess>();

/** A temporary folder that goes even if this process is killed: a shell waits for its pipe to close. */
export function makePrivateFolder(): string {
  const folder = join(realpathSync(tmpdir()), `crewline-box-${randomBytes(4).toString('base64url')}`);
  const cleaner = spawn('/bin/sh', ['-c', CLEAN_UP, folder], {
    env: { PATH: process.env.PATH },
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  cleaner.on('error', () => {}).unref();
  (cleaner.stdin as Socket).unref();
  try {
    // Only now, so that there is no moment at which a kill would leave it.
    mkdirSync(folder, { mode: 0o700 });
  } catch (error) {
    cleaner.kill();
    throw error;
  }
  cleaners.set(folder, cleaner);
  return folder;
}

export async function removePrivateFolder(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  cleaners.get(folder)?.kill();
  cleaners.delete(folder);
}
