// Which files the settings came from, so that a process can tell when to read them again.
import { statSync } from 'node:fs';
import * as z from 'zod';
import type { Environment } from './env-file.ts';

/** The variable that carries the record. Without it, the settings are never read again. */
export const FROM_FILES = 'CREWLINE_SETTINGS_FILES';

const recordSchema = z.object({ paths: z.array(z.string()), stamp: z.string(), names: z.array(z.string()) });

export function stampOf(paths: string[]): string {
  const stampOfOne = (path: string) => {
    try {
      const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
      return stats?.isFile() ? `${stats.ino}:${stats.size}:${stats.mtimeNs}` : '';
    } catch {
      return '';
    }
  };
  return paths.map(stampOfOne).join();
}

/** `names` are the variables that those files supplied. */
export function recordFiles(paths: string[], names: string[]): string {
  return JSON.stringify({ paths, stamp: stampOf(paths), names });
}

export function filesOf(environment: Environment): z.infer<typeof recordSchema> | undefined {
  const record = environment[FROM_FILES];
  return record ? recordSchema.parse(JSON.parse(record)) : undefined;
}
