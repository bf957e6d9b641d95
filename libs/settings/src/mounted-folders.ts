// The API knows folders only by name. A name is given in crewline.yaml, or by someone who can write to the
// data folder, as `crewline desktop DIR` does.
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isKeyAllowed } from './allowed-keys.ts';
import { secureDataFolder } from './data-folder.ts';
import type { Settings } from './settings.ts';

const LOCAL_NAME = /^local\.[0-9a-f]{32}$/;
const mountsFolder = (settings: Settings) => join(settings.CREWLINE_DATA_DIR, 'mounts');

/** The name cannot be guessed and is in no list, so only whoever is told it can use the folder. */
export function mountFolder(settings: Settings, path: string): string {
  const name = `local.${randomBytes(16).toString('hex')}`;
  secureDataFolder(settings.CREWLINE_DATA_DIR);
  mkdirSync(mountsFolder(settings), { recursive: true, mode: 0o700 });
  writeFileSync(join(mountsFolder(settings), name), path, { mode: 0o600, flush: true });
  return name;
}

/** The folders of crewline.yaml that this key may use. */
export function foldersFor({ config, configFolder }: Settings, key: string): Map<string, string> {
  const entries = Object.entries(config.folders).flatMap(([name, folder]) => {
    const { path, keys } = typeof folder === 'string' ? { path: folder, keys: undefined } : folder;
    return isKeyAllowed(keys, key) ? [[name, resolve(configFolder, path)] as const] : [];
  });
  return new Map(entries);
}

export function mountedPath(settings: Settings, key: string, name: string): string | undefined {
  if (!LOCAL_NAME.test(name)) return foldersFor(settings, key).get(name);
  const record = join(mountsFolder(settings), name);
  return existsSync(record) ? readFileSync(record, 'utf8') : undefined;
}
