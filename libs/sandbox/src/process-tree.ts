import { spawnProcessGroup } from '@crewline/programs';
import { closeSync, readSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants } from 'node:os';
import type { Launch } from './drivers/driver.ts';
import type { OutputCapture } from './output/capture.ts';
import type { Pipe } from './output/pipes.ts';

/** How long the last of a killed tree may hold the output open. */
const LINGER_MS = 500;
const READ_BYTES = 64 * 1024;

export interface ProcessTree {
  pid: number | undefined;
  kill(): void;
  /** The first process's exit status. By then the rest is killed and all output is read. */
  exitCode: Promise<number>;
}

export function startProcessTree(
  { commandLine, env, cwd }: Launch,
  pipe: Pipe,
  capture: OutputCapture,
): ProcessTree {
  const buffer = Buffer.allocUnsafe(READ_BYTES);
  const callback = (length: number) => {
    capture.add(buffer.subarray(0, length));
    return true;
  };
  const options = { fd: pipe.readEnd, writable: false, onread: { buffer, callback } };
  const reader = new Socket(options).on('error', () => {}).resume();

  let child;
  try {
    child = spawnProcessGroup(commandLine, { env, cwd, stdio: ['ignore', pipe.writeEnd, pipe.writeEnd] });
  } finally {
    closeSync(pipe.writeEnd);
  }
  const { pid, stdio } = child;
  const exited = new Promise<number>((resolve, reject) => {
    child.on('error', reject);
    child.on('exit', (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
  });

  let isOver = false;
  function kill(): void {
    try {
      if (pid !== undefined && !isOver) process.kill(-pid, 'SIGKILL');
    } catch {
      // The whole group has ended already.
    }
  }

  async function finish(): Promise<void> {
    kill();
    isOver = true;
    stdio[3]?.destroy();
    if (reader.destroyed) return;
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, LINGER_MS);
      reader.on('close', () => resolve(clearTimeout(timer)));
    });
    try {
      // A busy event loop can fire the timer before it has read what waits in the pipe.
      if (!reader.destroyed) callback(readSync(pipe.readEnd, buffer));
    } catch {
      // The pipe is empty.
    }
    reader.destroy();
  }

  return { pid, kill, exitCode: exited.finally(finish) };
}
