import { findExecutable } from '@crewline/programs';
import { execFile } from 'node:child_process';
import type { Environment } from '../types.ts';

export interface Answer {
  ok: boolean;
  stdout: string;
  stderr: string;
}

/** Asks one of the machine's own programs about itself, by default outside any project. */
export function ask(name: string, args: string[], env: Environment, cwd = '/'): Promise<Answer> {
  const program = findExecutable(name, env.PATH);
  if (!program) return Promise.resolve({ ok: false, stdout: '', stderr: '' });
  return new Promise((resolve) => {
    execFile(program, args, { env, cwd, timeout: 60_000 }, (error, stdout, stderr) =>
      resolve({ ok: !error, stdout: stdout.trim(), stderr }),
    );
  });
}
