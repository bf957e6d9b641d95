import { findExecutable, spawnWithLifeline } from '@crewline/programs';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import type { Environment } from '../types.ts';

export interface Answer {
  ok: boolean;
  stdout: string;
  stderr: string;
}

const LONGEST_MS = 60_000;
const NO_ANSWER: Answer = { ok: false, stdout: '', stderr: '' };

/**
 * Asks one of the machine's own programs about itself, by default outside any project. It ends with this process,
 * since Maven would go on writing into a temporary folder that has been cleared.
 */
export async function ask(name: string, args: string[], env: Environment, cwd = '/'): Promise<Answer> {
  const path = findExecutable(name, env.PATH);
  if (!path) return NO_ANSWER;
  const child = spawnWithLifeline({ path, env: { LC_ALL: undefined, ...env }, cwd }, args);
  const timer = setTimeout(() => child.kill(), LONGEST_MS);
  try {
    const printed = [child.stdout, child.stderr].map(async (stream) => (stream ? text(stream) : ''));
    const [, stdout = '', stderr = ''] = await Promise.all([once(child, 'exit'), ...printed]);
    return { ok: child.exitCode === 0, stdout: stdout.trim(), stderr };
  } catch {
    return NO_ANSWER;
  } finally {
    clearTimeout(timer);
  }
}
