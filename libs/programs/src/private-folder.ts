import { spawn, type ChildProcess } from 'node:child_process';
import { mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const cleaners = new Map<string, ChildProcess>();

/** A temporary folder that goes even if this process is killed: a shell waits for its pipe to close. */
export function makePrivateFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'crewline-box-')));
  const cleaner = spawn('/bin/sh', ['-c', 'read -r _; rm -rf -- "$0"', folder], {
    env: { PATH: process.env.PATH },
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  cleaner.on('error', () => {}).unref();
  (cleaner.stdin as Socket).unref();
  cleaners.set(folder, cleaner);
  return folder;
}

export async function removePrivateFolder(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  cleaners.get(folder)?.kill();
  cleaners.delete(folder);
}
