import { lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Machine } from '../machine/machine.ts';
import { isInside, realPath } from '../paths.ts';

export const SYSTEM_FOLDERS = [
  '/usr',
  '/bin',
  '/sbin',
  '/lib',
  '/lib32',
  '/lib64',
  '/nix/store',
  '/home/linuxbrew/.linuxbrew',
];

/** /etc also holds the passwords of services and registries, so only what programs need to start is shown. */
const ETC_ENTRIES =
  /^(alternatives|chromium(\.d)?|crypto-policies|fonts|java.*|ld\.so\.cache|ld-musl.*|localtime|mime\.types|os-release|php.*|protocols|services)$/;
const ETC_PATHS = [
  'ca-certificates/extracted',
  'ssl/certs',
  'ssl/cert.pem',
  'ssl/openssl.cnf',
  'pki/ca-trust',
  'pki/tls/certs',
  'pki/tls/cert.pem',
  'pki/tls/openssl.cnf',
  'maven/m2.conf',
  'maven/logging',
];

export function systemSettings(): string[] {
  const entries = readdirSync('/etc').filter((name) => ETC_ENTRIES.test(name));
  return [...entries, ...ETC_PATHS].map((name) => join('/etc', name)).filter((path) => realPath(path));
}

export interface Mount {
  target: string;
  /** bubblewrap's arguments, up to the target. */
  how: string[];
}

export const readOnly = (source: string, target = source): Mount => ({ target, how: ['--ro-bind', source] });

/** What a command sees of the machine: system folders and toolchains, less what is hidden inside them. */
export function machineMounts(machine: Machine, emptyFile: string): Mount[] {
  const present = SYSTEM_FOLDERS.filter((path) => realPath(path));
  const links = present.filter((path) => lstatSync(path).isSymbolicLink());
  const wanted = [
    ...present.filter((path) => !links.includes(path)),
    ...systemSettings(),
    ...machine.readable,
  ];

  // Tests must not pass on a package that the machine happens to have.
  const { packageFolders, pipFolders } = machine.pythons;

  // Outer paths come first, and the nearest enclosing one decides whether a path is in sight.
  const layers = [
    ...wanted.map((path) => ({ path, isShown: true })),
    ...[...machine.hidden, ...packageFolders].map((path) => ({ path, isShown: false })),
    ...pipFolders.map((path) => ({ path, isShown: true })),
  ].sort((a, b) => a.path.length - b.path.length);
  const changes: typeof layers = [];
  for (const layer of layers) {
    const isShown = changes.findLast(({ path }) => isInside(layer.path, path))?.isShown ?? false;
    if (isShown !== layer.isShown) changes.push(layer);
  }

  return [
    ...links.map((target) => ({ target, how: ['--symlink', readlinkSync(target)] })),
    ...changes.map(({ path, isShown }) => {
      if (isShown) return readOnly(path);
      return lstatSync(path).isDirectory()
        ? { target: path, how: ['--size', '1048576', '--tmpfs'] }
        : readOnly(emptyFile, path);
    }),
    // pip would install into a folder that it can write to, and all would be gone with the command.
    ...changes
      .filter(({ path }) => packageFolders.includes(path))
      .map(({ path }) => ({ target: path, how: ['--remount-ro'] })),
  ];
}

/** Covers paths in a folder. A mount point cannot be renamed, so the folders above each become one too. */
export function coverMounts(
  { source, target }: { source: string; target: string },
  hidden: string[],
  empty: { file: string; folder: string },
): Mount[] {
  const above = (path: string): string[] =>
    dirname(path) === '.' ? [] : [...above(dirname(path)), dirname(path)];
  const outermost = hidden.filter((path) => !above(path).some((parent) => hidden.includes(parent)));
  return [
    ...[...new Set(outermost.flatMap(above))].map((path) => ({
      target: join(target, path),
      how: ['--bind', join(source, path)],
    })),
    ...outermost.map((path) =>
      readOnly(lstatSync(join(source, path)).isDirectory() ? empty.folder : empty.file, join(target, path)),
    ),
  ];
}

/** bubblewrap would make a missing parent private, which shuts out a command that root started. */
export function mountArguments(mounts: Mount[]): string[] {
  const made = new Set(['/']);
  const makeFolder = (folder: string): string[] => {
    if (made.has(folder)) return [];
    made.add(folder);
    return [...makeFolder(dirname(folder)), '--perms', '0755', '--dir', folder];
  };
  return mounts.flatMap(({ target, how }) => {
    const parents = makeFolder(dirname(target));
    made.add(target);
    return [...parents, ...how, target];
  });
}
