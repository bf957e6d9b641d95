import { ToolError } from '@crewline/contracts';
import { OUTPUT_PATH } from '@crewline/sandbox';
import { rgPath } from '@vscode/ripgrep';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { FileHandle } from 'node:fs/promises';
import { limits } from './limits.ts';
import type { FileContext, Place } from './place.ts';

const MAX_OUTPUT_BYTES = 32 * 1024 * 1024;
const neverSearched = ['.git', 'node_modules', '__pycache__', '.venv', 'venv'];

export function checkPattern(pattern: string): void {
  if (pattern === '') throw new ToolError('The pattern is empty. Say what to look for.');
  if (pattern.length > limits.patternCharacters) {
    throw new ToolError(
      `The pattern is longer than ${limits.patternCharacters} characters. Use a part of it.`,
    );
  }
  if (/[\0\r\n]/.test(pattern)) {
    throw new ToolError('The pattern holds a line break or a NUL. Search for a part of one line.');
  }
}

/** ripgrep sees `files` as /dev/fd/3, /dev/fd/4 and so on. `problem` is empty unless it failed. */
export async function ripgrep(
  args: string[],
  { cwd = '/', files = [], signal }: { cwd?: string; files?: FileHandle[]; signal: AbortSignal },
): Promise<{ output: string; problem: string }> {
  const child = spawn(rgPath, ['--no-config', '--no-messages', ...args], {
    cwd,
    env: {},
    stdio: ['ignore', 'pipe', 'pipe', ...files.map(({ fd }) => fd)],
    signal,
    timeout: limits.searchMs,
    killSignal: 'SIGKILL',
  });
  const [output, errors]: [Buffer[], Buffer[]] = [[], []];
  let size = 0;
  const collectInto = (chunks: Buffer[]) => (chunk: Buffer) => {
    if ((size += chunk.length) > MAX_OUTPUT_BYTES) child.kill('SIGKILL');
    else chunks.push(chunk);
  };
  child.stdout?.on('data', collectInto(output));
  child.stderr?.on('data', collectInto(errors));
  await once(child, 'close');
  if (child.signalCode !== null || size > MAX_OUTPUT_BYTES) {
    throw new ToolError('The search was too slow or too large. Use a simpler pattern, or a smaller folder.');
  }
  return {
    output: Buffer.concat(output).toString(),
    problem: child.exitCode === 2 ? Buffer.concat(errors).toString().trim() : '',
  };
}

/**
 * The files below a folder that no ignore file rules out. A folder that is ignored as a whole was named on
 * purpose, so then only the ignore files in it count.
 */
export async function unignoredFiles(place: Place, context: FileContext): Promise<Set<string>> {
  // ripgrep reads all the ignore files above its start or none, and those above the workspace must not count.
  if (place.area === 'workspace' && place.names.length > 0) {
    const all = await selectFiles({ ...place, names: [] }, ['--files'], context);
    const prefix = `${place.names.join('/')}/`;
    const below = all.filter((path) => path.startsWith(prefix));
    if (below.length > 0) return new Set(below);
  }
  return new Set(await selectFiles(place, ['--files'], context));
}

/**
 * The sorted paths of the files below a folder that ripgrep selects with `args`. Some may be ignored ones.
 * ripgrep walks by name and could be led astray meanwhile, so resolve each path again before showing it.
 */
export async function selectFiles(place: Place, args: string[], context: FileContext): Promise<string[]> {
  const { output } = await ripgrep(
    [
      '--null',
      '--hidden',
      '--no-require-git',
      '--no-ignore-parent',
      '--no-ignore-global',
      '--no-ignore-exclude',
      ...args,
      ...neverSearched.map((name) => `--iglob=!${name}`),
      ['.', ...place.names].join('/'),
    ],
    { cwd: place.area === 'output' ? context.outputFolder : context.folder, signal: context.signal },
  );
  const prefix = place.area === 'output' ? `${OUTPUT_PATH}/` : '';
  const paths = output.split('\0').slice(0, -1);
  return paths.map((path) => prefix + path.replace(/^\.\//, '')).toSorted();
}

export const skippedFilesNote = 'Ignored files and dependencies are skipped unless you name their folder.';

/** For a path that a search listed: null if it has gone, or leads somewhere that it may not. */
export async function unlessRefused<Result>(attempt: Promise<Result>): Promise<Result | null> {
  try {
    return await attempt;
  } catch (error) {
    if (error instanceof ToolError) return null;
    throw error;
  }
}
