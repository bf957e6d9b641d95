import { errorMessage } from '@crewline/contracts';
import { closeSync, openSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeFolder } from './disk.ts';

/** The kernel holds it for as long as any process has the descriptor open, so a kill releases it. */
export interface FileLock extends Disposable {
  descriptor: number;
}

interface LockOptions {
  /** Any number may share a lock, and keep out one who wants it alone. */
  shared?: boolean;
}

// Node has no file locks, and starting flock(1) for each step would cost as much as the rest of the step.
// The package's version is pinned: 1.6 crashes Node 20.
let native: { tryLock(descriptor: number, options: LockOptions): boolean } | undefined;

/** Null if another holds the lock. */
export async function tryLock(path: string, options: LockOptions = {}): Promise<FileLock | null> {
  native ??= createRequire(import.meta.url)('fs-native-extensions') as NonNullable<typeof native>;
  await makeFolder(dirname(path));
  const descriptor = openSync(path, 'a+');
  let isHeld = false;
  try {
    isHeld = native.tryLock(descriptor, options);
  } catch (error) {
    throw new Error(`${path} is on a file system that has no locks (${errorMessage(error)})`);
  } finally {
    if (!isHeld) closeSync(descriptor);
  }
  return isHeld ? { descriptor, [Symbol.dispose]: () => closeSync(descriptor) } : null;
}

export async function lock(path: string, signal?: AbortSignal, options?: LockOptions): Promise<FileLock> {
  for (let waitMs = 20; ; waitMs = Math.min(2 * waitMs, 500)) {
    const held = await tryLock(path, options);
    if (held) return held;
    await sleep(waitMs, undefined, { signal });
  }
}
