import { SetupError } from '@crewline/contracts';
import type { ChildProcess } from 'node:child_process';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

export interface ProcessSpec {
  name: string;
  spawn: () => ChildProcess;
  /** Resolves once the process can do its job. The signal fires if it ends first. */
  ready: (child: ChildProcess, signal: AbortSignal) => Promise<unknown>;
  onLine: (line: string) => void;
}

const KILL_AFTER_MS = 8_000;
const STEADY_MS = 10_000;

/** A process that is started again whenever it dies, more slowly if it keeps dying. */
export class Supervised {
  #child: ChildProcess | undefined;
  #ended: Promise<string> = Promise.resolve('');
  #isStopping = false;

  constructor(
    private readonly spec: ProcessSpec,
    private readonly report: (line: string) => void,
  ) {}

  /** Throws with the end of the process's output if it ends before it is ready. */
  async start(): Promise<void> {
    const child = this.#spawn();
    const ended = new AbortController();
    const failure = this.#ended.then((exitMessage) => {
      ended.abort();
      throw new SetupError(exitMessage);
    });
    await Promise.race([failure, this.spec.ready(child, ended.signal).catch(() => failure)]);
    void this.#keepAlive();
  }

  /** Asks it to drain for this long, then to hurry, and at last kills it. */
  async stop(drainMs = 0): Promise<void> {
    this.#isStopping = true;
    const send = (signal: NodeJS.Signals) => this.#child?.kill(signal);
    send(drainMs > 0 ? 'SIGTERM' : 'SIGINT');
    const hurry = drainMs > 0 ? setTimeout(send, drainMs, 'SIGINT') : undefined;
    const kill = setTimeout(send, drainMs + KILL_AFTER_MS, 'SIGKILL');
    await this.#ended;
    clearTimeout(hurry);
    clearTimeout(kill);
  }

  #spawn(): ChildProcess {
    const { name, spawn, onLine } = this.spec;
    const child = (this.#child = spawn());
    let lines: string[] = [];
    for (const input of [child.stdout, child.stderr]) {
      if (!input) continue;
      createInterface({ input }).on('line', (line) => {
        lines = [...lines.slice(-9), line];
        onLine(line);
      });
    }
    this.#ended = new Promise((resolve) => {
      child.on('error', (error) => resolve(`${name} cannot be started: ${error.message}`));
      child.on('close', (code, signal) => {
        // Status 2 is a service's own refusal, and its last line says how to fix that.
        resolve(
          (code === 2 && lines.at(-1)) ||
            [`${name} ended (${signal ?? `status ${code}`}).`, ...lines].join('\n'),
        );
      });
    });
    return child;
  }

  async #keepAlive(): Promise<void> {
    for (let quickDeaths = 0; ; quickDeaths++) {
      const startedAt = Date.now();
      const exitMessage = await this.#ended;
      if (this.#isStopping) return;
      if (Date.now() - startedAt > STEADY_MS) quickDeaths = 0;
      this.report(`${exitMessage.split('\n', 1)[0]} Starting ${this.spec.name} again.`);
      await sleep(Math.min(100 * 2 ** quickDeaths, 5_000));
      if (this.#isStopping) return;
      this.#spawn();
    }
  }
}
