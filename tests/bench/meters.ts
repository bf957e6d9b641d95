// What other processes use, as Linux accounts for it, and the statistics of the readings.
import { readFileSync } from 'node:fs';

/** The kernel reports CPU time in hundredths of a second. */
const TICK_MS = 10;

/** User and system time of all threads, and of all children, ended or not. */
export function cpuMs(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const afterName = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
  return sum(afterName.slice(11, 15).map(Number)) * TICK_MS + sum(children.map(Number).map(cpuIfAlive));
}

function cpuIfAlive(pid: number): number {
  try {
    return cpuMs(pid);
  } catch {
    return 0;
  }
}

/** Resident memory in megabytes, which includes the pages that every Node process shares. */
export function residentMb(pid: number, when: 'now' | 'peak'): number {
  const field = when === 'now' ? /^VmRSS:\s+(\d+)/m : /^VmHWM:\s+(\d+)/m;
  return (Number(field.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) * 1024) / 1e6;
}

export async function milliseconds(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? NaN;
}

export const median = (values: number[]) => percentile(values, 0.5);

export const range = (length: number) => Array.from({ length }, (_, index) => index);
