import { errorCode } from '@crewline/contracts';
import { BRIEF_INPUT_BYTES, runBriefly } from '@crewline/programs';
import { spawn, type ChildProcessByStdio } from 'node:child_process';
import { once } from 'node:events';
import { devNull } from 'node:os';
import { pipeline, Readable, type Writable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { onlyReads, syncChanges, syncConfig } from './git-sync.ts';

/** Git knows this tree without storing it. It stands in for a commit where a project has none yet. */
export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

const CONFIG = {
  'core.hooksPath': devNull,
  'core.excludesFile': devNull,
  'core.attributesFile': devNull,
  'core.fsmonitor': 'false',
  'core.quotePath': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
};

/** Git gets none of our environment, no hooks and no configuration but ours. */
const BASE_ENV = {
  PATH: process.env.PATH,
  LC_ALL: 'C',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_GLOBAL: devNull,
  GIT_ATTR_NOSYSTEM: '1',
  // Objects pass between a job's repositories, and the empty tree is known by its id.
  GIT_DEFAULT_HASH: 'sha1',
  GIT_LITERAL_PATHSPECS: '1',
  GIT_TERMINAL_PROMPT: '0',
  GIT_AUTHOR_NAME: 'Crewline',
  GIT_AUTHOR_EMAIL: 'crewline@localhost',
  GIT_COMMITTER_NAME: 'Crewline',
  GIT_COMMITTER_EMAIL: 'crewline@localhost',
};

const CONFIG_ARGS = Object.entries(CONFIG).flatMap(([name, value]) => ['-c', `${name}=${value}`]);

export interface GitOptions {
  env?: Record<string, string>;
  cwd?: string;
  input?: string | Buffer | Readable;
  /** False to get a failure's output instead of an error. */
  reject?: boolean;
  signal?: AbortSignal;
}

/** Git has stopped reading, which is no fault of the input's. */
const isCutOff = (error: Error) => ['EPIPE', 'ERR_STREAM_PREMATURE_CLOSE'].includes(errorCode(error) ?? '');

const failure = (args: string[], stderr: string) =>
  new Error(`git ${args.join(' ')} failed: ${stderr.trim()}`);

function start(args: string[], { env, cwd, input, reject = true, signal }: GitOptions) {
  const child = spawn('git', [...CONFIG_ARGS, ...args], {
    cwd,
    signal,
    env: { ...BASE_ENV, ...env },
    stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
  }) as ChildProcessByStdio<Writable | null, Readable, Readable>;
  // If git stops reading, its status says why.
  if (child.stdin && input instanceof Readable) pipeline(input, child.stdin, () => {});
  else child.stdin?.on('error', () => {}).end(input);
  const ended = Promise.all([text(child.stderr), once(child, 'close')]).then(([stderr]) => {
    if (input instanceof Readable && input.errored && child.exitCode !== 0 && !isCutOff(input.errored))
      throw input.errored;
    if (child.exitCode !== 0 && reject) throw failure(args, stderr);
    return { exitCode: child.exitCode, stderr };
  });
  return { output: child.stdout, ended };
}

/** Its output is whole, in bytes. */
export async function runGit(args: string[], options: GitOptions) {
  const { env, cwd, input, reject = true, signal } = options;
  if (signal || input instanceof Readable || (input?.length ?? 0) > BRIEF_INPUT_BYTES) {
    const { output, ended } = start(args, options);
    const [stdout, status] = await Promise.all([buffer(output), ended]);
    return { ...status, stdout };
  }
  const ended = await runBriefly('git', [...CONFIG_ARGS, ...args], {
    env: { ...BASE_ENV, ...env },
    cwd,
    input,
  });
  if (ended.exitCode !== 0 && reject) throw failure(args, ended.stderr);
  return ended;
}

async function run(args: string[], options: GitOptions) {
  const ended = await runGit(args, options);
  return { ...ended, stdout: new TextDecoder().decode(ended.stdout).replace(/\n$/, '') };
}

let version: string | undefined;

/** The objects and refs that it writes are on the disk when it returns, so Redis may name them. */
export async function git(args: string[], options: GitOptions = {}) {
  const repository = options.env?.GIT_DIR;
  if (!repository || onlyReads(args)) return run(args, options);
  version ??= (await run(['version'], {})).stdout;
  const startedAt = Date.now();
  const result = await run(args, { ...options, env: { ...options.env, ...syncConfig(version) } });
  await syncChanges(repository, args, startedAt);
  return result;
}

/** For output that may be large or binary. Git starts when the stream is read, which fails if git does. */
export function gitStream(args: string[], options: GitOptions): Readable {
  async function* chunks() {
    const { output, ended } = start(args, options);
    ended.catch(() => {});
    yield* output;
    await ended;
  }
  return Readable.from(chunks(), { objectMode: false });
}

export const splitNul = (output: string) => output.split('\0').filter(Boolean);
