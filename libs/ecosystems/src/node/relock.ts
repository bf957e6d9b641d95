// Brings a lock file in line with the manifests, in the form that it has.
import { shellQuote } from '@crewline/contracts';
import type { Part } from '../ecosystem.ts';
import type { PackageManager } from './package-manager.ts';

export async function relockCommand(part: Part, manager: PackageManager): Promise<string | undefined> {
  const { name, major = 1, lockFile } = manager;
  if (!lockFile) return undefined;
  switch (name) {
    case 'npm':
      return npmRelock(lockFile, await part.read(lockFile));
    case 'pnpm':
      return 'pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts';
    case 'yarn':
      if (major === 1) return 'yarn install --ignore-scripts';
      return major === 2 ? 'yarn install --skip-builds' : 'yarn install --mode=update-lockfile';
    case 'bun':
      return lockFile === 'bun.lock'
        ? `bun install --lockfile-only --ignore-scripts && ${withoutMirror(lockFile, BUN_ADDRESSES)}`
        : 'bun install --ignore-scripts';
  }
}

/** npm would upgrade the oldest format, and add addresses to a lock file that is kept without them. */
function npmRelock(lockFile: string, lock: string): string {
  const count = (pattern: RegExp) => lock.match(pattern)?.length ?? 0;
  const format = /"lockfileVersion": 1\b/.test(lock) ? ' --lockfile-version=1' : '';
  const command = `npm install --package-lock-only --ignore-scripts${format}`;
  return count(/"resolved": "http/g) * 2 <= count(/"integrity":/g)
    ? `${command} --omit-lockfile-registry-resolved`
    : `${command} && ${withoutMirror(lockFile, NPM_ADDRESSES)}`;
}

/** Each gives the lock file's new text. One that names no other registry than the mirror belongs to its users. */
const NPM_ADDRESSES = 'lock.includes(usual) ? lock.replaceAll(mirror, usual) : lock';
const BUN_ADDRESSES = String.raw`lock.includes(", \"\", {") ? lock.replace(/"http[^"]+"(?=, \{)/g, (url) => url.includes(mirror) ? "\"\"" : url) : lock`;

/** npm and bun write the address of the machine's mirror beside each package that they add. */
function withoutMirror(lockFile: string, replacement: string): string {
  const script =
    'const [, file, mirror, usual] = process.argv.map((word) => word.replace(/[/]$/, "")), lock = fs.readFileSync(file, "utf8"); ' +
    `if (mirror && mirror !== usual) fs.writeFileSync(file, ${replacement})`;
  const usual = '"$(cd / && env -u npm_config_registry npm config get registry)"';
  return `node -e ${shellQuote(script)} ${lockFile} "$npm_config_registry" ${usual}`;
}
