import { errorMessage } from '@crewline/contracts';
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { spawn, type ChildProcess } from 'node:child_process';
import { statSync } from 'node:fs';
import type { ProgramAddress } from './address.ts';
import { MESSAGE_BYTES, TOO_LARGE, type Sdk } from './sdk.ts';

/**
 * A watcher ends the whole process group once descriptor 3, a pipe from this process, closes. The SDK's own
 * transport would leave a hung server, or what `npx` started, behind when this process is killed.
 */
const LIFELINE = `(trap '' TERM; read -r _ <&3; kill -s TERM -- -$$; sleep 1; kill -s KILL -- -$$) >/dev/null 2>&1 &
exec "$@" 3<&-`;
const STDERR_CHARACTERS = 4_000;
/** A process that has left the group can hold the pipes open for ever. */
const PIPES_TIMEOUT_MS = 2_000;

/** Talks to a server over its standard input and output. */
export class ProgramTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  #child: ChildProcess | undefined;
  #ended: Promise<void> = Promise.resolve();

  /** `onLost` is told why the server is gone, before `onclose`. */
  constructor(
    private readonly sdk: Sdk,
    private readonly address: ProgramAddress,
    private readonly onLost: (why: string) => void,
  ) {}

  async start(): Promise<void> {
    const { command, args, env, cwd } = this.address;
    if (cwd && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
      throw new Error(`its cwd, ${cwd}, is not a folder`);
    const child = spawn('/bin/sh', ['-c', LIFELINE, 'sh', command, ...args], {
      env,
      cwd,
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    });
    this.#child = child;
    for (const pipe of child.stdio) pipe?.on('error', () => {});

    const buffer = new this.sdk.ReadBuffer({ maxBufferSize: MESSAGE_BYTES });
    child.stdout.on('data', (chunk: Buffer) => this.#receive(buffer, chunk));
    let stderr = '';
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-STDERR_CHARACTERS);
    });
    child.on('error', (error) => this.onLost(errorMessage(error)));
    child.on('exit', () => {
      void this.close();
      setTimeout(() => child.stdio.forEach((pipe) => pipe?.destroy()), PIPES_TIMEOUT_MS).unref();
    });
    this.#ended = new Promise((resolve) => {
      child.on('close', (code, signal) => {
        this.onLost(`it ended with ${signal ?? `exit code ${code}`}${errorLine(stderr)}`);
        this.onclose?.();
        resolve();
      });
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child?.stdin?.write(this.sdk.serializeMessage(message));
  }

  close(): Promise<void> {
    this.#child?.stdin?.end();
    this.#child?.stdio[3]?.destroy();
    return this.#ended;
  }

  #receive(buffer: InstanceType<Sdk['ReadBuffer']>, chunk: Buffer): void {
    try {
      buffer.append(chunk);
    } catch {
      return this.onLost(TOO_LARGE);
    }
    for (;;) {
      try {
        const message = buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Many servers print a banner or a log line among their messages.
      }
    }
  }
}

/** The line that names an error, since a stack trace or a version often follows it. */
function errorLine(stderr: string): string {
  const lines = stderr.split('\n').filter((line) => line.trim());
  const line = lines.findLast((candidate) => /^\S*error\b/i.test(candidate)) ?? lines.at(-1);
  return line ? ` (${line.trim()})` : '';
}
