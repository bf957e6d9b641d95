import { findExecutable } from '@crewline/programs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { isInside, realPath } from '../paths.ts';
import type { Environment } from '../types.ts';
import { ask } from './ask.ts';
import { findPythons, type Pythons } from './pythons.ts';

export const SYSTEM_PATH = '/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin';

export interface Toolchains {
  /** Files and folders that commands must be able to read. */
  readable: string[];
  binFolders: string[];
  /** The real file behind each program's name. */
  executables: Record<string, string>;
  /** A toolchain's own settings, which may hold a registry's password. */
  settingsFiles: string[];
  pythons: Pythons;
}

/** Version managers put a shim on PATH, so these are asked where they really are. */
const HOME_QUERIES: [program: string, args: string[]][] = [
  ['go', ['env', 'GOROOT']],
  ['rustc', ['--print', 'sysroot']],
];

/** These lie at HOME/bin/NAME, once links are followed. */
const WITH_HOME = ['npm', 'npx', 'pnpm', 'yarn', 'java', 'mvn', 'gradle', 'ruby'];
/** These lie among the files that they need. */
const WITH_FOLDER = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const SELF_CONTAINED = ['uv', 'deno', 'bun', 'rg'];

export async function findToolchains(environment: Environment): Promise<Toolchains> {
  const userHome = environment.HOME ?? homedir();
  const isPersonal = (folder: string) => isInside(userHome, folder) || folder === join(userHome, '.local');
  const homeOf = (file: string) => (basename(dirname(file)) === 'bin' ? [dirname(dirname(file))] : []);
  const locate = (names: string[]) =>
    names.flatMap((name) => {
      const found = findExecutable(name, environment.PATH);
      const file = found && realPath(found);
      return file ? [{ name, file }] : [];
    });

  const [pythons, answers] = await Promise.all([
    findPythons(environment, userHome, isPersonal),
    Promise.all(HOME_QUERIES.map(([name, args]) => ask(name, args, environment))),
  ]);
  // Maven and Gradle prefer this one to the one on PATH.
  const java = environment.JAVA_HOME && realPath(join(environment.JAVA_HOME, 'bin', 'java'));
  const withHome = [
    { name: 'node', file: process.execPath },
    ...locate(WITH_HOME).filter(({ name }) => !java || name !== 'java'),
    ...(java ? [{ name: 'java', file: java }] : []),
  ];
  const withFolder = locate(WITH_FOLDER);
  const programs = [...withHome, ...withFolder, ...locate(SELF_CONTAINED)];
  const homes = [
    ...answers.flatMap(({ ok, stdout }) => (ok && stdout ? (realPath(stdout) ?? []) : [])),
    ...withHome.flatMap(({ file }) => homeOf(file)),
  ].filter((home) => !isPersonal(home));
  const folders = withFolder.map(({ file }) => dirname(file)).filter((folder) => !isPersonal(folder));

  return {
    readable: [...new Set([...homes, ...pythons.homes, ...folders, ...programs.map(({ file }) => file)])],
    binFolders: [...new Set(homes.map((home) => join(home, 'bin')))].filter(
      (folder) => !SYSTEM_PATH.split(':').includes(folder) && !folder.includes('/node_modules/'),
    ),
    pythons,
    executables: Object.fromEntries(programs.map(({ name, file }) => [name, file])),
    settingsFiles: [...new Set([...homes, ...pythons.homes, '/usr', '/usr/local'])].flatMap((home) =>
      ['etc/npmrc', 'pip.conf', '.condarc', 'conf/settings.xml'].flatMap(
        (name) => realPath(join(home, name)) ?? [],
      ),
    ),
  };
}
