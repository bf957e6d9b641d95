import { execa } from 'execa';
import { delimiter, isAbsolute } from 'node:path';
import which from 'which';
import type { CatalogueEntry, Program } from './catalogue.ts';

/**
 * Relative entries of the search path are passed over, so that the current folder never supplies a program.
 * Links are not resolved: Debian's redis-server is one, and acts on the name that it is called by.
 */
export function findExecutables(names: string[], searchPath = ''): string[] {
  const path = searchPath
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .join(delimiter);
  return path ? names.flatMap((name) => which.sync(name, { path, all: true, nothrow: true }) ?? []) : [];
}

export const findExecutable = (name: string, searchPath?: string) =>
  findExecutables([name], searchPath).at(0);

/** Where a program's files lie. */
export interface Installation {
  binFolder: string;
  env: Record<string, string>;
}

/** The first of the entry's executables that really starts and is recent enough. */
export async function workingProgram(
  entry: CatalogueEntry,
  searchPath: string | undefined,
  env: Program['env'] = {},
): Promise<Program | null> {
  for (const path of findExecutables(entry.executables, searchPath)) {
    const result = await execa(path, ['--version'], {
      env,
      stdin: 'ignore',
      all: true,
      reject: false,
      timeout: 60_000,
    });
    if (!result.failed && entry.accepts(result.all)) return { path, env };
  }
  return null;
}
