// How each of Python's package managers fills `.venv`.
import { shellQuote } from '@crewline/contracts';
import type { Commands, Part } from '../ecosystem.ts';
import { inOrder } from '../shell.ts';
import { fetchProgram } from './fetch-program.ts';
import { groupRequirements, type Manifests } from './manifests.ts';
import { FOR_TESTS, withIncludedFiles, type TestNeeds } from './test-needs.ts';
import { bridgeMirror } from './uv-mirror.ts';

export interface PythonProject extends Manifests {
  part: Part;
  needs: TestNeeds;
  /** Whether the project itself is installed, and not only what it depends on. */
  isPackage: boolean;
  needsPytest: boolean;
}

type Installer = Pick<
  Commands,
  'provision' | 'activate' | 'install' | 'relock' | 'setUp' | 'inputs' | 'coversParts'
> & {
  /** The manager's own code runs inside `.venv`, so its release must suit that Python. */
  needsProjectPython?: boolean;
};

export const MAKE_VENV = 'python3 -m venv .venv';
export const PIP_INSTALL = '.venv/bin/python -m pip install -q';

const options = (name: string, values: string[]) => values.map((value) => ` ${name} ${value}`).join('');

export function installerFor(project: PythonProject): Promise<Installer> {
  const { part, pyproject } = project;
  const { tool } = pyproject;
  if (part.has('uv.lock') && part.has('pyproject.toml')) return uv(project);
  if (part.has('poetry.lock') && part.has('pyproject.toml')) return poetry(project);
  if (tool?.uv?.workspace || Object.keys(tool?.uv?.sources ?? {}).length > 0) return uv(project);
  if (tool?.poetry) return poetry(project);
  return part.has('Pipfile') && (part.has('Pipfile.lock') || project.needs.files.length === 0)
    ? pipenv(project)
    : pip(project);
}

async function pip({
  part,
  pyproject,
  extras,
  needs,
  isPackage,
  needsPytest,
}: PythonProject): Promise<Installer> {
  const installing = (files: string[], wantedExtras: string[], others: string[]) => {
    const declared = [
      ...(pyproject.project?.dependencies ?? []),
      ...wantedExtras.flatMap((name) => extras[name] ?? []),
    ];
    const itself = wantedExtras.length > 0 ? `.[${wantedExtras.join(',')}]` : '.';
    const packages = [...new Set([...(isPackage ? [] : declared), ...others])].filter((line) =>
      /^\w/.test(line),
    );
    const rest = [...(isPackage ? [`-e ${shellQuote(itself)}`] : []), ...packages.map(shellQuote)];
    // Files may hold hashes, which rule out other arguments. The project comes last, to replace any released copy.
    const calls = [...files.map((path) => `-r ${shellQuote(path)}`), rest.join(' ')].filter(Boolean);
    return calls.length > 0 && inOrder(MAKE_VENV, ...calls.map((call) => `${PIP_INSTALL} ${call}`));
  };
  const files = [...needs.files, ...needs.testFiles];
  const forTests = [
    ...needs.groups.flatMap((name) => groupRequirements(pyproject, name)),
    ...needs.packages,
    ...(needsPytest ? ['pytest'] : []),
  ];
  return {
    install: installing(files, needs.extras, forTests),
    setUp: installing(needs.files, [], []),
    inputs: [...(await withIncludedFiles(part, files)).keys()],
  };
}

/** What tests need and the lock lacks. pip leaves alone all that is already there. */
function beyondLock({ needs, needsPytest }: PythonProject, lock: string, install: string): string | false {
  const versions = lock.match(/(?<=^name = "pytest"\nversion = ")[\w.]+/gm) ?? [];
  const pytest = versions.length === 1 ? `pytest==${versions[0]}` : 'pytest';
  const isLocked = (line: string) => lock.includes(`"${/^[\w.-]*/.exec(line)?.[0].toLowerCase()}"`);
  const packages = [...needs.packages.filter((line) => !isLocked(line)), ...(needsPytest ? [pytest] : [])];
  return packages.length > 0 && `${install} ${[...new Set(packages)].map(shellQuote).join(' ')}`;
}

async function uv(project: PythonProject): Promise<Installer> {
  const { part, pyproject, needs, extras } = project;
  const isLocked = part.has('uv.lock');
  const lock = await part.read('uv.lock');
  const required = pyproject.tool?.uv?.['required-version']?.replace(/^(?=\d)/, '==');
  const fetch = fetchProgram('uv', required ? { requirements: [`uv${required}`], version: null } : {});
  const isWorkspace = !!pyproject.tool?.uv?.workspace;
  const sync = `uv sync${isWorkspace ? ' --all-packages' : ''}`;
  const known = needs.extras.filter((name) => name in extras);
  const chosen = options('--extra', known) + options('--group', needs.groups);
  return {
    provision: [fetch, bridgeMirror(lock, project.buildSettings) ?? ''].join('\n'),
    // Hard links would let a command change the cache through .venv.
    activate: 'export UV_PYTHON=python3 UV_PYTHON_DOWNLOADS=never UV_LINK_MODE=copy',
    install: inOrder(
      // With pip in it, so that a plain `pip install` reaches the same place.
      'uv venv -q --seed --allow-existing',
      `${sync} -q${isLocked ? ' --locked' : ''}${chosen}`,
      beyondLock(project, lock, 'uv pip install -q --python .venv'),
    ),
    relock: isLocked && 'uv lock',
    setUp: sync,
    inputs: [
      'uv.lock',
      'uv.toml',
      ...(isWorkspace ? part.allPaths.filter((path) => path.endsWith('/pyproject.toml')) : []),
    ],
    coversParts: isWorkspace,
  };
}

async function poetry(project: PythonProject): Promise<Installer> {
  const { part, pyproject, needs, extras } = project;
  const lock = await part.read('poetry.lock');
  // Poetry 2 would rewrite every entry of a lock that Poetry 1 made.
  const isOld = /^lock-version = "(1\.\d|2\.0)"/m.test(lock) && !pyproject.project;
  const optional = Object.entries(pyproject.tool?.poetry?.group ?? {}).flatMap(([name, group]) =>
    group.optional && (FOR_TESTS.test(name) || name === 'dev') ? [name] : [],
  );
  const known = needs.extras.filter((name) => name in extras);
  return {
    provision: fetchPoetry(isOld),
    activate:
      'export POETRY_VIRTUALENVS_IN_PROJECT=true POETRY_KEYRING_ENABLED=false POETRY_PYPI_MIRROR_URL="$PIP_INDEX_URL"',
    install: inOrder(
      MAKE_VENV,
      `VIRTUAL_ENV="$PWD/.venv" poetry install -n${options('--extras', known)}${options('--with', optional)}`,
      beyondLock(project, lock, PIP_INSTALL),
    ),
    relock: part.has('poetry.lock') && `poetry lock -n${isOld ? ' --no-update' : ''}`,
    setUp: 'POETRY_VIRTUALENVS_IN_PROJECT=true poetry install',
    inputs: ['poetry.lock', 'poetry.toml'],
  };
}

/** Poetry ignores pip's settings. A plugin makes it use a mirror, and keeps the mirror's address out of the lock. */
function fetchPoetry(isOld: boolean): string {
  const [requirement, version] = isOld
    ? ['poetry>=1.5,<2', 'version 1\\.[5-9]']
    : ['poetry', 'version [2-9]'];
  return `if env -u PIP_INDEX_URL COLUMNS=999 python3 -m pip install --help | grep -qF "\${PIP_INDEX_URL%/}"; then
${fetchProgram('poetry', { requirements: [requirement], version })}
else
${fetchProgram('poetry', { requirements: [requirement, 'poetry-plugin-pypi-mirror'], version: null })}
fi`;
}

async function pipenv(project: PythonProject): Promise<Installer> {
  const isLocked = project.part.has('Pipfile.lock');
  return {
    provision: fetchProgram('pipenv', { version: null }),
    needsProjectPython: true,
    activate: 'export PIPENV_VENV_IN_PROJECT=1 PIPENV_VERBOSITY=-1 PIPENV_PYPI_MIRROR="$PIP_INDEX_URL"',
    install: inOrder(
      MAKE_VENV,
      isLocked ? 'pipenv verify && pipenv sync --dev' : 'pipenv install --dev --skip-lock',
      project.isPackage && `${PIP_INSTALL} -e .`,
      beyondLock(project, await project.part.read('Pipfile.lock'), PIP_INSTALL),
    ),
    // `pipenv lock` would move every package to its newest version.
    relock: isLocked && `pipenv verify || { ${MAKE_VENV} && pipenv upgrade --dev; }`,
    setUp: 'PIPENV_VENV_IN_PROJECT=1 pipenv install',
    inputs: ['Pipfile', 'Pipfile.lock'],
  };
}
