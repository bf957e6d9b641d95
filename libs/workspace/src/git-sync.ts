// By default git leaves new objects and refs in memory, and a power loss cuts them short.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { syncPath } from './disk.ts';

/** Every other command is taken to write objects or refs. */
const READERS = /^(cat-file|check-ignore|clean|diff-\w+|for-each-ref|log|ls-\w+|read-tree|rev-\w+)$/;
/** A job of many tasks has as many refs, which need not be looked at after these. */
const OBJECT_WRITERS = /^(add|commit-tree|hash-object|update-index|write-tree)$/;
/** The clock that stamps files runs a little behind ours. */
const CLOCK_LAG_MS = 50;

const commandOf = (args: string[]) =>
  args.find((arg, index) => arg !== '-c' && args[index - 1] !== '-c') ?? '';

export const onlyReads = (args: string[]) => READERS.test(commandOf(args));

/** The environment that makes git sync each file before it names it. `version` is what `git version` prints. */
export function syncConfig(version: string): Record<string, string> {
  const [major = 0, minor = 0] = /\d+\.\d+/.exec(version)?.[0].split('.').map(Number) ?? [];
  // Git 2.36 brought batches, which flush the disk once for many objects, and warns about the old setting.
  const settings =
    major > 2 || minor >= 36
      ? "'core.fsync=objects,pack-metadata,reference' 'core.fsyncMethod=batch'"
      : "'core.fsyncObjectFiles=true'";
  return { GIT_CONFIG_PARAMETERS: settings };
}

/** Syncs what git does not: the folders that got new names since then, and before 2.36 the refs. */
export async function syncChanges(repository: string, args: string[], since: number): Promise<void> {
  const isChanged = (path: string) =>
    (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) >= since - CLOCK_LAG_MS;
  const command = commandOf(args);
  const paths = [
    ...(command === 'update-ref' ? [] : listing(join(repository, 'objects'), false)),
    ...(OBJECT_WRITERS.test(command) ? [] : listing(join(repository, 'refs'), true)),
  ];
  await Promise.all(paths.filter(isChanged).map(syncPath));
}

function listing(folder: string, recursive: boolean): string[] {
  return [folder, ...readdirSync(folder, { recursive, encoding: 'utf8' }).map((name) => join(folder, name))];
}
