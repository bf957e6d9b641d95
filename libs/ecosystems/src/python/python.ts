import { shellQuote } from '@crewline/contracts';
import type { Commands, Ecosystem, Part } from './ecosystem.ts';

export const python: Ecosystem = {
  manifest: /^(requirements[\w-]*\.txt|pyproject\.toml|setup\.py)$/,
  commands,
  supportFiles: ['pyproject.toml', 'setup.cfg', 'requirements*.txt'],
  testSettings: ['conftest.py', 'pytest.ini', 'tox.ini'],
  noTests: [/^=* ?no tests ran in/m, /^Ran 0 tests in/m],
  someTests: [/\b[1-9]\d* (passed|failed|errors?)\b/, /^Ran [1-9]\d* tests? in/m],
  caches:
    '.venv/ __pycache__/ *.egg-info/ .pytest_cache/ .mypy_cache/ .ruff_cache/ .tox/ *.pyc .coverage'.split(
      ' ',
    ),
  installed: ['.venv', '*.egg-info'],
  binFolder: '.venv/bin',
  outputMarks: ['pyvenv.cfg'],
};

async function commands({ paths, has, read }: Part): Promise<Commands> {
  const sources = paths.filter((path) => path.endsWith('.py'));
  if (sources.length === 0) return {};
  const hasTests = sources.some((path) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path));
  const isPackage =
    has('setup.py') ||
    (has('pyproject.toml') && /^\[(project|tool\.poetry)\]/m.test(await read('pyproject.toml')));
  const wanted = [
    ...paths.filter((path) => /^requirements([_-](dev|test))?\.txt$/.test(path)).map((path) => `-r ${path}`),
    ...(isPackage ? ['-e .'] : []),
  ];
  const installing = (...what: string[]) =>
    `python3 -m venv .venv && .venv/bin/pip install -q ${what.join(' ')}`;
  const scripts = sources.filter(
    (path) => !path.includes('/') && !/^(test_|conftest|setup\.)|_test\.py$/.test(path),
  );
  const script = scripts.length === 1 ? scripts[0] : ['main.py', 'app.py', 'cli.py'].find(has);
  const module = sources.map((path) => /^(\w+)\/__main__\.py$/.exec(path)?.[1]).find(Boolean);
  const entry = script ? shellQuote(script) : module && `-m ${module}`;
  return {
    install: (hasTests || wanted.length > 0) && installing(...wanted, ...(hasTests ? ['pytest'] : [])),
    setUp: wanted.length > 0 && installing(...wanted),
    check: hasTests && '.venv/bin/python -m pytest -q',
    start: entry && `${wanted.length > 0 ? '.venv/bin/python' : 'python3'} ${entry}`,
  };
}
