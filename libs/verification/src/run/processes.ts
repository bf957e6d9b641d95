// What Linux's /proc says about the processes of one command.
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';

export interface ProcessState {
  pid: number;
  commandLine: string;
  isLeaf: boolean;
  /** On a processor, or waiting for one or for the disk. */
  isActive: boolean;
}

export const HAS_PROC = existsSync('/proc/self/net/tcp');

const READ_CALL = process.arch === 'x64' ? '0' : '63';
const LISTENING = '0A';

/** A process may end between any two looks at it. */
function orElse<Value>(fallback: Value, look: () => Value): Value {
  try {
    return look();
  } catch {
    return fallback;
  }
}

const read = (path: string) => orElse('', () => readFileSync(`/proc/${path}`, 'utf8'));
const list = (path: string) => orElse([], () => readdirSync(`/proc/${path}`));
const link = (path: string) => orElse('', () => readlinkSync(`/proc/${path}`));
const statOf = (path: string) =>
  read(`${path}/stat`)
    .replace(/^.*\) /s, '')
    .split(' ');

/** The leader's session, and the descendants that have left it. */
export function processesOf(leader: number): ProcessState[] {
  const all = list('')
    .filter((name) => /^\d+$/.test(name))
    .map((name) => {
      const [state, parent, , session] = statOf(name);
      return { pid: Number(name), state, parent: Number(parent), session: Number(session) };
    })
    .filter(({ state }) => state !== 'Z');
  const own = new Set(all.filter(({ session }) => session === leader).map(({ pid }) => pid));
  for (const member of own) for (const { pid, parent } of all) if (parent === member) own.add(pid);
  return [...own].map((pid) => ({
    pid,
    commandLine: read(`${pid}/cmdline`).replaceAll('\0', ' '),
    isLeaf: !all.some(({ parent }) => parent === pid),
    isActive: list(`${pid}/task`).some((task) => /^[RD]$/.test(statOf(`${pid}/task/${task}`)[0] ?? '')),
  }));
}

/** Whether it waits for the named pipe, in a read or, as Node does, in an event loop. */
export function isReading({ pid }: ProcessState, pipe: string): boolean {
  const descriptors = list(`${pid}/fd`);
  const inputs = descriptors.filter((fd) => link(`${pid}/fd/${fd}`) === pipe).map(Number);
  const blocked = list(`${pid}/task`).flatMap((task) => {
    const [call, fd] = read(`${pid}/task/${task}/syscall`).split(' ');
    return call === READ_CALL ? Number(fd) : [];
  });
  const polled = descriptors.flatMap((fd) =>
    [...read(`${pid}/fdinfo/${fd}`).matchAll(/^tfd:\s*(\d+)/gm)].map(([, watched]) => Number(watched)),
  );
  return [...blocked, ...polled].some((fd) => inputs.includes(fd));
}

export interface Address {
  host: string;
  port: number;
}

/** Where these very processes listen. */
export function addressesOf(processes: ProcessState[]): Address[] {
  const held = new Set(
    processes.flatMap(({ pid }) => list(`${pid}/fd`).map((fd) => link(`${pid}/fd/${fd}`))),
  );
  return `${read('self/net/tcp')}${read('self/net/tcp6')}`.split('\n').flatMap((line) => {
    const [, local = '', , state, , , , , , inode] = line.trim().split(/\s+/);
    if (state !== LISTENING || !held.has(`socket:[${inode}]`)) return [];
    const [address = '', port = ''] = local.split(':');
    return { host: hostOf(address), port: Number.parseInt(port, 16) };
  });
}

/** The kernel writes each group of four bytes backwards. */
function hostOf(hex: string): string {
  const isIpv4 = hex.length === 8 || hex.startsWith('0000000000000000FFFF0000');
  if (!isIpv4) return '::1';
  const host = Buffer.from(hex.slice(-8), 'hex').toReversed().join('.');
  return host === '0.0.0.0' ? '127.0.0.1' : host;
}
