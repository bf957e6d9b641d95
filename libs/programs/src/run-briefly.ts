// Node forks its whole address space to start a program, which costs several times what a run of git does. A job
// runs about a hundred such programs, so small shells that stay alive start them instead.
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';

export interface BriefOptions {
  /** Beside PATH, the program gets only these. */
  env?: Record<string, string | undefined>;
  /** The default is the root, so paths among the arguments must be absolute. */
  cwd?: string | undefined;
  input?: string | Buffer | undefined;
}

export interface Ended {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

/** A shell reads its commands slowly, so a caller with more input than this starts the program itself. */
export const BRIEF_INPUT_BYTES = 16 * 1024;

const MOST_IDLE = 16;
const idle: Launcher[] = [];

/** Nothing has a meaning between single quotes. */
function quoted(word: string): string {
  if (word.includes('\0')) throw new TypeError('An argument or a variable holds a NUL character');
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

const asOctal = (bytes: Buffer) =>
  bytes.toString('latin1').replace(/\W/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);

class Launcher {
  readonly #shell: ChildProcessWithoutNullStreams = spawn('/bin/sh', { cwd: '/', env: {} });
  #fail = (_error: Error) => {};

  constructor() {
    const end = (error: Error) => {
      if (idle.includes(this)) idle.splice(idle.indexOf(this), 1);
      this.#fail(error);
    };
    this.#shell.on('error', end).on('exit', () => end(new Error('The shell that starts programs was ended')));
    this.#shell.stdin.on('error', end);
    this.#shell.unref();
    (this.#shell.stdin as Socket).unref();
  }

  async run(line: string): Promise<Ended> {
    const { stdin, stdout, stderr } = this.#shell;
    const mark = randomUUID();
    const failed = new Promise<never>((_, reject) => (this.#fail = reject));
    // The status has three digits, so that the mark's place is known.
    stdin.write(`${line}\nprintf '%03d${mark}' $?; printf ${mark} >&2; cd /\n`);
    const [output, errors] = await Promise.race([
      Promise.all([readUpTo(mark, stdout as Socket), readUpTo(mark, stderr as Socket)]),
      failed,
    ]);
    if (idle.length < MOST_IDLE) idle.push(this);
    else stdin.end();
    return {
      exitCode: Number(String(output.subarray(-3))),
      stdout: output.subarray(0, -3),
      stderr: String(errors),
    };
  }
}

/** An idle launcher keeps no process alive. */
function readUpTo(mark: string, stream: Socket): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let tail = '';
  return new Promise((resolve) => {
    stream.ref().on('data', function take(chunk: Buffer) {
      chunks.push(chunk);
      tail = (tail + chunk.toString('latin1', Math.max(0, chunk.length - mark.length))).slice(-mark.length);
      if (tail !== mark) return;
      stream.unref().off('data', take);
      resolve(Buffer.concat(chunks).subarray(0, -mark.length));
    });
  });
}

/** For a program that ends by itself, leaves nothing running, and prints what fits into memory. */
export async function runBriefly(
  program: string,
  args: string[],
  options: BriefOptions = {},
): Promise<Ended> {
  const { env, cwd = '/', input } = options;
  const variables = Object.entries({ PATH: process.env.PATH, ...env }).flatMap(([name, value]) =>
    value !== undefined && /^\w+$/.test(name) ? `${name}=${quoted(value)}` : [],
  );
  const command = [...variables, ...[program, ...args].map(quoted)].join(' ');
  const fed = input?.length
    ? `printf '${asOctal(Buffer.from(input))}' | ${command}`
    : `${command} </dev/null`;
  return (idle.pop() ?? new Launcher()).run(`if cd -P -- ${quoted(cwd)}; then ${fed}; else (exit 126); fi`);
}
