// One start command, watched until it shows what it is.
import { isListening, printedPorts, spawnProcessGroup } from '@crewline/programs';
import { clipOutput } from '@crewline/contracts';
import { execFileSync, spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, mkdtempSync, openSync, realpathSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants as system, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import type { Behaviour, WatchRequest } from './observation.ts';
import { addressesOf, HAS_PROC, isReading, processesOf, type Address } from './processes.ts';

const POLL_MS = 100;
/** How long a program must be idle to count as started. */
const QUIET_MS = { listening: 400, reading: 800, plain: 4000, server: 20_000, unseenBuild: 120_000 };
/** A program that computes for this long, and is no compiler, has started too. */
const BUSY_MS = 30_000;
const KEPT_OUTPUT = 20_000;

const COMPILER =
  /(^|[/ ])(go|compile|link|cargo|rustc|cc1(plus)?|ld|make|javac|mvnw?|gradlew?|tsc|webpack|rollup|esbuild|build) |classworlds|GradleDaemon/;
/** With no child, these are downloading. */
const FETCHER = /^(\S*\/)?(go|cargo|npm (exec|install|ci)) /;
/** These listen for their own clients. */
const BUILD_DAEMON = /GradleDaemon|KotlinCompileDaemon|sccache/;

export class StartedProgram {
  readonly #child: ChildProcess;
  readonly #input: string;
  readonly #reader: Socket;
  /** Without /proc: the ports in use before it started, or null if that is unknown too. */
  readonly #takenPorts = HAS_PROC ? null : spawnSync('netstat', ['-an'], { encoding: 'utf8' }).stdout || null;
  #output = '';

  constructor(
    private readonly command: string,
    private readonly port: number | undefined,
  ) {
    // Node's own pipes are sockets, which a program cannot open as /dev/stdin or /dev/stdout.
    const folder = realpathSync(mkdtempSync(join(tmpdir(), 'run-')));
    const output = join(folder, 'output');
    this.#input = join(folder, 'input');
    execFileSync('mkfifo', [this.#input, output]);
    const fd = openSync(output, constants.O_RDONLY | constants.O_NONBLOCK);
    // Open for writing too, the input never ends.
    const [stdin, stdout] = [openSync(this.#input, 'r+'), openSync(output, 'w')];
    this.#reader = new Socket({ fd, writable: false }).setEncoding('utf8');
    this.#reader.on('data', (text: string) => (this.#output = (this.#output + text).slice(-KEPT_OUTPUT)));

    const env = { ...process.env, BROWSER: 'none', ...(port && { PORT: String(port) }) };
    this.#child = spawnProcessGroup([process.env.SHELL ?? '/bin/sh', '-c', command], {
      env,
      stdio: [stdin, stdout, stdout],
    });
    for (const end of [stdin, stdout]) closeSync(end);
  }

  get exitCode(): number | null {
    const { exitCode, signalCode } = this.#child;
    return signalCode ? 128 + system.signals[signalCode] : exitCode;
  }

  /** Its addresses if it is a server. */
  async settle({ mayServe, limitMs }: WatchRequest): Promise<Behaviour | Address[]> {
    const begun = performance.now();
    let [lastBuilding, lastBusy, lastNotListening, wasActive] = [begun, begun, begun, true];
    for (;;) {
      await setTimeout(POLL_MS);
      if (this.exitCode !== null) return { kind: 'exited', exitCode: this.exitCode };
      const now = performance.now();
      const processes = processesOf(this.#child.pid ?? -1);
      const active = processes.filter(({ isActive }) => isActive);
      const leaves = processes.filter(({ isLeaf }) => isLeaf);
      // One sample may catch a timer's tick.
      const isBusy = wasActive && active.length > 0;
      wasActive = active.length > 0;
      const isBuilding =
        (isBusy && active.some(({ commandLine }) => COMPILER.test(commandLine))) ||
        leaves.some(({ commandLine }) => FETCHER.test(commandLine));
      if (isBuilding) lastBuilding = now;
      if (isBuilding || isBusy) lastBusy = now;
      const addresses = HAS_PROC
        ? addressesOf(processes.filter(({ commandLine }) => !BUILD_DAEMON.test(commandLine)))
        : await this.#likelyAddresses();
      if (addresses.length === 0) lastNotListening = now;

      const quietMs = Math.min(now - lastBusy, addresses.length > 0 ? now - lastNotListening : Infinity);
      const isOverdue = now - begun > limitMs || now - lastBuilding > BUSY_MS;
      // The wait lets a second server of the same command come up, and an early crash happen.
      if (addresses.length > 0 && (quietMs > QUIET_MS.listening || isOverdue)) return addresses;
      const mayBeReading = quietMs > (mayServe ? QUIET_MS.plain : QUIET_MS.reading);
      if (mayBeReading && leaves.some((leaf) => isReading(leaf, this.#input))) return { kind: 'reading' };
      if (now - begun > limitMs && now - lastBuilding < QUIET_MS.plain) return { kind: 'building' };
      if (quietMs > this.#quietLimitMs(mayServe) || now - begun > limitMs || (HAS_PROC && isOverdue))
        return { kind: 'running' };
    }
  }

  /** Ends it, and returns what it printed. */
  async stop(): Promise<string> {
    // The lifeline's watcher kills the whole group.
    this.#child.stdio[3]?.destroy();
    if (!this.#reader.closed) await Promise.race([once(this.#reader, 'close'), setTimeout(500)]);
    this.#reader.destroy();
    this.#child.unref();
    return clipOutput(stripVTControlCharacters(this.#output), 6000);
  }

  #quietLimitMs(mayServe: boolean): number {
    if (!HAS_PROC && COMPILER.test(`${this.command} `)) return QUIET_MS.unseenBuild;
    return mayServe ? QUIET_MS.server : QUIET_MS.plain;
  }

  /** A port that it prints may be another program's, such as its database's, so that must have been free before. */
  async #likelyAddresses(): Promise<Address[]> {
    const printed = printedPorts(stripVTControlCharacters(this.#output)).filter(
      (port) => this.#takenPorts?.search(`[.:]${port}\\s.*LISTEN`) === -1,
    );
    const addresses = [];
    for (const port of new Set([...(this.port ? [this.port] : []), ...printed]))
      if (await isListening('localhost', port)) addresses.push({ host: 'localhost', port });
    return addresses;
  }
}
