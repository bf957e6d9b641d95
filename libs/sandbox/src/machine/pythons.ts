import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { realPath } from '../paths.ts';
import type { Environment } from '../types.ts';
import { ask } from './ask.ts';

export interface Pythons {
  homes: string[];
  /** `python3`, `python3.12`, `pip` and so on. A Python's own `bin` stays off the PATH, for the scripts in it. */
  aliases: Record<string, string[]>;
  /** Where the machine's own packages lie, and the paths inside those that pip itself needs. */
  packageFolders: string[];
  pipFolders: string[];
}

interface Python {
  home: string;
  version: string;
  program: string;
}

const ABOUT = 'import sys; print(sys.base_prefix); print("%d.%d" % sys.version_info[:2])';

function entries(folder: string, name = /./): string[] {
  try {
    return readdirSync(folder)
      .filter((entry) => name.test(entry))
      .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
      .map((entry) => join(folder, entry));
  } catch {
    return [];
  }
}

/** Leaves out shims and virtual environments, which have no standard library beside them. */
function pythonsIn(binFolder: string): Python[] {
  return entries(binFolder, /^python3\.\d+$/).flatMap((path) => {
    const program = realPath(path);
    if (!program) return [];
    const home = dirname(dirname(program));
    const isWhole = ['lib', 'lib64'].some((lib) => realPath(join(home, lib, basename(path), 'os.py')));
    return isWhole ? [{ home, program, version: basename(path).slice('python'.length) }] : [];
  });
}

/** Version managers put a shim on PATH, so the default is asked where it really is. */
async function defaultPython(environment: Environment): Promise<Python[]> {
  const { ok, stdout } = await ask('python3', ['-c', ABOUT], environment);
  const [prefix = '', version = ''] = stdout.split('\n');
  const home = ok && prefix && realPath(prefix);
  if (!home) return [];
  const program = realPath(join(home, 'bin', `python${version}`)) ?? realPath(join(home, 'bin', 'python3'));
  return program ? [{ home, version, program }] : [];
}

/** The default Python, and the newest release of each other version on PATH or under a version manager. */
export async function findPythons(
  environment: Environment,
  userHome: string,
  isPersonal: (folder: string) => boolean,
): Promise<Pythons> {
  const data = environment.XDG_DATA_HOME ?? join(userHome, '.local/share');
  const managed = [
    join(environment.PYENV_ROOT ?? join(userHome, '.pyenv'), 'versions'),
    environment.UV_PYTHON_INSTALL_DIR ?? join(data, 'uv/python'),
    join(environment.ASDF_DATA_DIR ?? join(userHome, '.asdf'), 'installs/python'),
    join(environment.MISE_DATA_DIR ?? join(data, 'mise'), 'installs/python'),
  ].flatMap((folder) => entries(folder).map((home) => join(home, 'bin')));
  const onPath = (environment.PATH ?? '').split(':').filter((folder) => folder.startsWith('/'));
  const defaults = (await defaultPython(environment)).filter(({ home }) => !isPersonal(home));
  const chosen = [...defaults, ...[...onPath, ...managed].flatMap(pythonsIn)]
    .filter(({ home }) => !isPersonal(home))
    .filter((python, index, all) => all.findIndex(({ version }) => version === python.version) === index);

  const aliases: Pythons['aliases'] = {};
  for (const { version, program } of chosen) aliases[`python${version}`] = [program];
  for (const { program } of defaults) {
    const pip = [program, '-m', 'pip'];
    Object.assign(aliases, { python: [program], python3: [program], pip, pip3: pip });
    if (realPath(`${program}-config`)) aliases['python3-config'] = [`${program}-config`];
  }
  const homes = [...new Set(chosen.map(({ home }) => home))];
  const packageFolders = [...new Set([...homes, '/usr', '/usr/local'].flatMap(packageFoldersOf))];
  return {
    homes,
    aliases,
    packageFolders,
    pipFolders: packageFolders.flatMap((folder) => entries(folder, /^pip$/)),
  };
}

function packageFoldersOf(home: string): string[] {
  return ['lib', 'lib64']
    .flatMap((lib) => entries(join(home, lib), /^python\d/))
    .flatMap((folder) => entries(folder, /^(site|dist)-packages$/))
    .flatMap((folder) => realPath(folder) ?? []);
}
