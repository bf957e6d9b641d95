import { shellQuote } from '@crewline/contracts';
import { posix } from 'node:path';
import type { Commands, Ecosystem, Part } from '../ecosystem.ts';
import { installerFor, MAKE_VENV, PIP_INSTALL } from './installers.ts';
import { choosePython, VERSION_FILES } from './interpreter.ts';
import { pythonLanguage } from './language.ts';
import { isDjango, readManifests, type Manifests } from './manifests.ts';
import { missingSetup } from './missing-setup.ts';
import { reporting } from './reporting.ts';
import { startCommands } from './start.ts';
import { findTestNeeds } from './test-needs.ts';

export const python: Ecosystem = {
  manifest: /^(requirements[\w-]*\.txt|pyproject\.toml|setup\.py|Pipfile)$/,
  commands,
  languages: [pythonLanguage],
  lockFiles: ['uv.lock', 'poetry.lock', 'Pipfile.lock'],
  reporting,
  supportFiles: ['pyproject.toml', 'setup.cfg', 'requirements*.txt', 'uv.lock', 'poetry.lock', 'Pipfile*'],
  testSettings: ['conftest.py', 'pytest.ini', '.pytest.ini', 'pytest.toml', 'tox.ini'],
  noTests: [/^=* ?no tests ran in/m, /^Ran 0 tests in/m],
  someTests: [/\b[1-9]\d* (passed|failed|errors?)\b/, /^Ran [1-9]\d* tests? in/m],
  missingSetup,
  caches:
    '.venv/ __pycache__/ *.egg-info/ .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .tox/ *.pyc .coverage'.split(
      ' ',
    ),
  binFolder: '.venv/bin',
  outputMarks: ['pyvenv.cfg'],
};

const MANIFESTS = ['pyproject.toml', 'setup.py', 'setup.cfg', 'tox.ini', 'tox.toml'];
const PYTEST = '.venv/bin/python -m pytest -q';
const NOT_OWN_CODE = /(^|\/)(\.|(vendor|third[-_]party|node_modules|fixtures|testdata)\/)/;
const NATIVE_BUILD =
  /ext[-_]modules|cythonize|cffi_modules|mypyc|maturin|setuptools[-_]rust|scikit[-_]build|meson-python/i;
/** An optional extension that no longer compiles would otherwise leave the last one in its place. */
const REMOVE_EXTENSIONS = "git ls-files -oz -- '*.so' ':!.venv' | xargs -0 rm -f";

async function commands(part: Part): Promise<Commands> {
  const manifests = await readManifests(part);
  const { pyproject, buildSettings, pythonRange } = manifests;
  const isProject = part.has('setup.py') || !!pyproject.project || !!pyproject.tool?.poetry;
  const ownsAll = isProject || !!pyproject.tool?.uv?.workspace;
  const sources = (ownsAll ? part.allPaths : part.paths).filter((path) => path.endsWith('.py'));
  if (sources.length === 0) return {};

  const needs = await findTestNeeds(part, manifests);
  const check = await checkFor(part, sources, manifests, [...needs.files, ...needs.testFiles]);
  const isPackage = isProject && !isOnlyScripts(part, manifests);
  const needsPytest = !!check?.startsWith(PYTEST);
  const installer = await installerFor({ ...manifests, part, needs, isPackage, needsPytest });
  const install = installer.install || (!!check && MAKE_VENV);
  // The manager comes first, since it may need a newer Python than the project does.
  const provisions = [installer.provision, await choosePython(part, pythonRange)].filter(Boolean);
  return {
    ...installer,
    provision: (installer.needsProjectPython ? provisions.toReversed() : provisions).join('\n'),
    install,
    beforeSetup: `test -d .venv || ${MAKE_VENV}`,
    build:
      isPackage && NATIVE_BUILD.test(buildSettings) && `${REMOVE_EXTENSIONS}; ${PIP_INSTALL} --no-deps -e .`,
    check,
    ...(await startCommands(part, sources, pyproject, { hasVenv: !!installer.setUp, isPackage })),
    // The install for tests may hold packages that the program needs and does not declare.
    reused: install && install === installer.setUp ? ['.venv'] : [],
    inputs: [
      ...MANIFESTS,
      ...VERSION_FILES,
      ...(installer.inputs ?? []),
      ...(isPackage ? versionSources(part, sources, manifests) : []),
    ].filter((path) => part.allPaths.includes(path)),
  };
}

/** Such a project only lists what it depends on, and setuptools refuses to guess which of its files to install. */
function isOnlyScripts({ has, allPaths }: Part, { pyproject }: Manifests): boolean {
  const { project, tool } = pyproject;
  if (has('setup.py') || pyproject['build-system'] || tool?.setuptools || tool?.poetry) return false;
  return (
    Object.keys(project?.scripts ?? {}).length === 0 && !allPaths.some((path) => /^src\/.*\.py$/.test(path))
  );
}

/** An install records the package's version, and tests often compare that with the one in the code. */
function versionSources(part: Part, sources: string[], { pyproject }: Manifests): string[] {
  if (pyproject.project && !pyproject.project.dynamic.includes('version')) return [];
  const files = sources.filter((path) => /^(src\/)?\w+\/_*(version|about)_*\.py$/.test(path));
  return [...files, ...['VERSION', 'VERSION.txt', 'version.txt'].filter(part.has)];
}

async function checkFor(
  part: Part,
  sources: string[],
  { buildSettings }: Manifests,
  requirementsFiles: string[],
): Promise<string | undefined> {
  const own = sources.filter((path) => !NOT_OWN_CODE.test(path));
  const hasFile = (name: RegExp) => own.some((path) => name.test(path));
  const settingsFiles = ['pytest.ini', 'tox.ini', 'Pipfile', ...requirementsFiles];
  const settings = [buildSettings, ...(await Promise.all(settingsFiles.map(part.read)))].join('\n');

  if ((await isDjango(part)) && !/pytest[-_]django/.test(settings)) {
    return hasFile(/(^|\/)test[^/]*\.py$/) ? '.venv/bin/python manage.py test --noinput' : undefined;
  }
  const hasUsualNames = hasFile(/(^|\/)(test_[^/]*|[^/]*_test)\.py$/);
  const isSetUpForPytest = /^\[(tool[.:])?pytest\b/m.test(settings);
  if (/^\s*python_files\s*=/m.test(settings) || (hasUsualNames && isSetUpForPytest)) {
    // The recorder turns this off too, but cannot reach the workers of pytest-xdist.
    return /[\s'"=](-x|--exitfirst|--maxfail)\b/.test(settings) ? `${PYTEST} --maxfail=0` : PYTEST;
  }

  // unittest also finds tests.py and testParser.py. They are named one by one, since a script must not be imported.
  const others = [];
  for (const path of own.filter((candidate) => /(^|\/)test(?!_)\w*\.py$/.test(candidate)).slice(0, 100)) {
    if (/^class \w+\(.*TestCase\)|^def test_\w+\(\)/m.test(await part.read(path)))
      others.push(posix.basename(path));
  }
  const patterns = ['test_*.py', '*_test.py', ...new Set(others)].join(' ');
  if (others.length > 0) return `${PYTEST} -o ${shellQuote(`python_files=${patterns}`)}`;
  return hasUsualNames ? PYTEST : undefined;
}
