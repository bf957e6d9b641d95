import type { Headroom } from '@crewline/runtime';
import { availableParallelism, cpus, freemem } from 'node:os';

/** What an install or a browser takes. */
const NEEDED_BYTES = 256 * 1024 ** 2;
const SAMPLE_MS = 200;

const idleMs = () => cpus().reduce((sum, { times }) => sum + times.idle, 0);

/** With `mayGrow`, one more command starts for each sample in which half of the cores were idle. */
export function machineHeadroom(mayGrow: boolean): Headroom {
  let last = { at: Date.now(), idle: idleMs() };
  return {
    // macOS counts its file cache as used, and so does a container's own figure.
    hasMemory: () => process.platform !== 'linux' || freemem() > NEEDED_BYTES,
    isIdle() {
      const elapsed = Date.now() - last.at;
      if (!mayGrow || elapsed < SAMPLE_MS) return false;
      const before = last;
      last = { at: Date.now(), idle: idleMs() };
      // An old sample says nothing of the commands that have started since.
      return elapsed < 5 * SAMPLE_MS && last.idle - before.idle > (elapsed * availableParallelism()) / 2;
    },
  };
}
