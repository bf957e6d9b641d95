// Which package manager a project uses.
import { resolveCommand } from 'package-manager-detector/commands';
import { LOCKS } from 'package-manager-detector/constants';
import semver from 'semver';
import type { Part } from '../ecosystem.ts';
import type { PackageJson } from './package-json.ts';
import { readPnpmWorkspace } from './workspaces.ts';

const NAMES = ['npm', 'pnpm', 'yarn', 'bun'] as const;
type Name = (typeof NAMES)[number];

export interface PackageManager {
  name: Name;
  /** Absent if any version will do. */
  major?: number;
  /** Set if the project pins one. */
  version?: string;
  lockFile?: string;
}

const known = (name: string | undefined) => NAMES.find((candidate) => candidate === name);
const MARKS = Object.keys(LOCKS).filter((file) => known(LOCKS[file]));
export const LOCK_FILES = MARKS.filter((file) => file !== 'pnpm-workspace.yaml');

/** Yarn 2 and later. */
export const isBerry = ({ name, major = 1 }: PackageManager) => name === 'yarn' && major > 1;

export async function detectPackageManager(part: Part, manifest: PackageJson): Promise<PackageManager> {
  const [field, fieldVersion] = manifest.packageManager?.replace(/^\^/, '').split('@') ?? [];
  const declared = known(field)
    ? { name: field, version: fieldVersion }
    : manifest.devEngines?.packageManager[0];
  const name = known(declared?.name) ?? known(LOCKS[MARKS.find(part.has) ?? '']) ?? 'npm';
  const lockFile = LOCK_FILES.findLast((file) => LOCKS[file] === name && part.has(file));
  const version = semver.valid((declared?.name === name && declared.version) || manifest.volta[name]);
  if (version) return { name, lockFile, version, major: semver.major(version) };
  if (name === 'npm' || name === 'bun') return { name, lockFile };

  const lock = lockFile ? await part.read(lockFile) : '';
  if (name === 'yarn') return { name, lockFile, major: yarnMajor(lock, part) };
  const range = semver.validRange(declared?.version ?? manifest.engines.pnpm) ?? '*';
  const usual = await pnpmMajor(lock, part, manifest);
  const isAllowed = semver.intersects(range, `${usual}`);
  return { name, lockFile, major: isAllowed ? usual : (semver.minVersion(range)?.major ?? usual) };
}

/** The version that wrote the lock file, since a later one would rewrite it. */
function yarnMajor(lock: string, { has }: Part): number {
  const format = Number(/^__metadata:\s+version: (\d+)/m.exec(lock)?.[1]);
  if (format) return format <= 4 ? 2 : format <= 6 ? 3 : 4;
  return has('.yarnrc.yml') && !lock.includes('yarn lockfile v1') ? 4 : 1;
}

async function pnpmMajor(lock: string, part: Part, manifest: PackageJson): Promise<number> {
  const format = Number(/^lockfileVersion: ['"]?([\d.]+)/m.exec(lock)?.[1]);
  if (format < 7) return format < 5.4 ? 6 : format < 6 ? 7 : 8;
  // 9 and 10 share a format. Only 10 reads these settings, but it builds no native module unless they allow it.
  const settings = Object.keys(await readPnpmWorkspace(part)).filter(
    (key) => !/^(packages|catalogs?)$/.test(key),
  );
  const hasLongHashes = /Checksum: sha256-|^ +hash: [\da-f]{64}$/m.test(lock);
  const listsBuilds = /BuiltDependencies/.test(JSON.stringify(manifest.pnpm ?? {}));
  return settings.length > 0 || hasLongHashes || listsBuilds ? 10 : 9;
}

export function installCommand(manager: PackageManager): string {
  const agent = isBerry(manager) ? 'yarn@berry' : manager.name;
  const { args } = (manager.lockFile && resolveCommand(agent, 'frozen', [])) || { args: ['install'] };
  return [manager.name, ...args.map((word) => (word === 'i' ? 'install' : word))].join(' ');
}
