import { CrewlineClient } from '@crewline/client';
import { errorCode } from '@crewline/contracts';
import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, symlinkSync } from 'node:fs';
import { devNull, homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../..', import.meta.url));

export const temporaryFolder = () => mkdtempSync(join(tmpdir(), 'crewline-test-'));

/** Links to the developer's configuration, where pip and go find their registries, less Crewline's own. */
function configHomeWithoutCrewline(): string {
  const real = process.env.XDG_CONFIG_HOME || join(homedir(), '.config');
  const mirror = join(ROOT, 'node_modules/.cache/config-home');
  mkdirSync(mirror, { recursive: true });
  for (const name of ['pip', 'go'].filter((tool) => existsSync(join(real, tool)))) {
    try {
      symlinkSync(join(real, name), join(mirror, name));
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
    }
  }
  return mirror;
}

/** The machine's environment, without anything that would point Crewline at a developer's own set-up. */
export function cleanEnvironment(): Record<string, string | undefined> {
  const kept = Object.entries(process.env).filter(
    ([name]) => !/^(OPENAI_|CREWLINE_|AWS_|REDIS_URL|npm_|FORCE_COLOR|NO_COLOR)/.test(name),
  );
  return {
    ...Object.fromEntries(kept),
    XDG_CONFIG_HOME: configHomeWithoutCrewline(),
    CREWLINE_ENV_FILE: devNull,
    CREWLINE_CONFIG: devNull,
    CREWLINE_SANDBOX_NETWORK: process.env.TEST_SANDBOX_NETWORK,
  };
}

/** Asks until the answer is truthy. */
export async function until<Value>(
  ask: () => Value | Promise<Value>,
  timeoutMs = 280_000,
): Promise<NonNullable<Exclude<Value, false>>> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await ask();
    if (value) return value as NonNullable<Exclude<Value, false>>;
    if (Date.now() > deadline) throw new Error(`Never came true: ${ask.toString()}`);
    await sleep(30);
  }
}

function processesIn(folder: string): string[] {
  return readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && realpathSync(`/proc/${pid}/cwd`).startsWith(folder);
    } catch {
      return false;
    }
  });
}

/**
 * Waits until no process works in the folder or below it, as all of a stack's do. It gives up before the
 * half minute after which a stack that nobody uses ends by itself.
 */
export async function processesEnded(folder: string): Promise<void> {
  await until(() => processesIn(folder).length === 0, 20_000);
}

/** A child process whose output is kept. */
export class Started {
  stdout = '';
  stderr = '';
  readonly exited: Promise<number | null>;
  #hasExited = false;

  constructor(readonly child: ChildProcess) {
    this.child.stdout?.setEncoding('utf8').on('data', (text: string) => (this.stdout += text));
    this.child.stderr?.setEncoding('utf8').on('data', (text: string) => (this.stderr += text));
    this.child.stdin?.on('error', () => {});
    this.exited = new Promise((resolve) => this.child.on('close', resolve));
    void this.exited.then(() => (this.#hasExited = true));
  }

  async printed(pattern: RegExp): Promise<RegExpExecArray> {
    return until(() => {
      const match = pattern.exec(this.stdout) ?? pattern.exec(this.stderr);
      if (!match && this.#hasExited)
        throw new Error(`It ended without ${pattern}:\n${this.stdout}${this.stderr}`);
      return match;
    });
  }

  /** Waits until the process answers at its health check. */
  async healthy(url: string): Promise<void> {
    await until(() => {
      if (this.#hasExited) throw new Error(`It ended before ${url} answered:\n${this.stdout}${this.stderr}`);
      return fetch(url).then(
        ({ ok }) => ok,
        () => false,
      );
    });
  }

  async stop(signal: NodeJS.Signals = 'SIGINT'): Promise<number | null> {
    this.child.kill(signal);
    return this.exited;
  }
}

export function startCli(args: string[], options: SpawnOptions): Started {
  return new Started(spawn(process.execPath, [join(ROOT, 'bin/crewline.js'), ...args], options));
}

/** Waits until `crewline up` is ready, and signs in by the link that it prints. */
export async function signIn(up: Started) {
  const [, url = '', accessKey = ''] = await up.printed(/Dashboard: (\S+)\/#key=(\S+)\n/);
  return { url, accessKey, client: new CrewlineClient({ url, accessKey }) };
}

export async function runCli(args: string[], { input = '', ...options }: SpawnOptions & { input?: string }) {
  const started = startCli(args, options);
  started.child.stdin?.end(input);
  return { status: await started.exited, stdout: started.stdout, stderr: started.stderr };
}
