import { shapeOf } from '@crewline/testing/sample-project';
import { describe, expect, it } from 'vitest';
import { versionsIn } from './interpreter.ts';
import { missingSetup } from './missing-setup.ts';

/** Each call of pip, without the words that all have. */
const pipCalls = async (files) =>
  (await shapeOf({ 'tests/test_a.py': '', ...files })).installs
    .join()
    .split(' && .venv/bin/python -m pip install -q ')
    .slice(1);

const PACKAGE = '[build-system]\n[project]\nname = "a"\n';

describe('Python', () => {
  it('needs nothing for a script', async () => {
    expect(await shapeOf({ 'main.py': '' })).toMatchObject({
      provisions: [],
      installs: [],
      builds: [],
      checks: [],
      howToRun: ['python3 main.py'],
    });
  });

  it("does not tell the user to run a package's only module, unless it is a program", async () => {
    const runOf = async (source) =>
      (await shapeOf({ 'pyproject.toml': PACKAGE, 'a.py': source })).howToRun.join();
    expect(await runOf('def parse(): pass')).not.toContain('a.py');
    expect(await runOf('def ask():\n    return input()')).not.toContain('a.py');
    for (const source of [
      'if __name__ == "__main__": print(1)',
      'name = sys.argv[1]',
      'def main(): pass\nmain()',
    ])
      expect(await runOf(source)).toContain('python a.py');
  });

  it.for([
    [
      'test extras before dev',
      { 'pyproject.toml': `${PACKAGE}[project.optional-dependencies]\ndev = []\ntest = []\ndocs = []` },
      ["-e '.[test]' pytest"],
    ],
    [
      'dev where nothing else is',
      { 'setup.py': 'setup(extras_require={"dev": ["x"]})' },
      ["-e '.[dev]' pytest"],
    ],
    [
      'the extras of setup.cfg',
      { 'setup.py': '', 'setup.cfg': '[options.extras_require]\ntesting =\n  mock' },
      ["-e '.[testing]' pytest"],
    ],
    [
      'groups that include each other',
      {
        'pyproject.toml':
          '[dependency-groups]\ntests = ["a>1", {include-group = "B_c"}]\nb-c = ["d", {include-group = "tests"}]',
      },
      ["'a>1' d pytest"],
    ],
    [
      'requirements files',
      {
        'requirements/base.txt': '',
        'requirements/tests.txt': '',
        'requirements/docs.txt': '',
        'docs/requirements.txt': '',
        'requirements-dev.txt': '',
      },
      ['-r requirements/base.txt', '-r requirements/tests.txt', 'pytest'],
    ],
    [
      "what all of tox's environments need",
      {
        'setup.py': '',
        'ci/pins.txt': '',
        'tox.ini':
          '[testenv]\nextras = cli, yaml\ndeps =\n  -r{toxinidir}/ci/pins.txt\n  mock>=4 # why\n  py38,py39: old\n  {[base]deps}\n[testenv:docs]\ndeps = sphinx',
      },
      ['-r ci/pins.txt', "-e '.[cli,yaml]' 'mock>=4' pytest"],
    ],
    [
      'only the dependencies of a project that is not a package',
      { 'pyproject.toml': '[project]\ndependencies = ["six"]' },
      ['six pytest'],
    ],
    [
      'no option or command from a manifest',
      {
        'pyproject.toml': `${PACKAGE}[dependency-groups]\ntest = ["--pre", "a; $(b)"]\n[tool.tox.env_run_base]\nextras = ["$(c)"]`,
      },
      ["-e . 'a; $(b)' pytest"],
    ],
    ['pytest in spite of a broken manifest', { 'pyproject.toml': '[[[' }, ['pytest']],
  ])('installs %s', async ([, files, calls]) => {
    expect(await pipCalls(files)).toEqual(calls);
  });

  it('installs again when an included file changes', async () => {
    const { manifests } = await shapeOf({
      'a.py': '',
      'requirements.txt': '-r deps/a.txt',
      'deps/a.txt': '-c b.txt',
      'deps/b.txt': '',
      'deps/c.txt': '',
    });
    expect(manifests.match(/deps\/\w/g)).toEqual(['deps/a', 'deps/b']);
  });

  it('installs a uv workspace once, from its lock', async () => {
    const { installs, relocks } = await shapeOf({
      'pyproject.toml': '[tool.uv.workspace]\nmembers = ["libs/*"]\n[dependency-groups]\ntest = ["pytest"]',
      'uv.lock': '',
      'libs/a/pyproject.toml': PACKAGE,
      'libs/a/test_a.py': '',
    });
    expect(installs).toEqual([expect.stringContaining('uv sync --all-packages -q --locked --group test')]);
    expect(relocks).toEqual(['uv lock']);
  });

  it('keeps a lock of Poetry 1 in its format', async () => {
    const shape = await shapeOf({
      'a.py': '',
      'pyproject.toml': '[tool.poetry]',
      'poetry.lock': 'lock-version = "2.0"',
    });
    expect(shape.provisions.join()).toContain('poetry>=1.5,<2');
    expect(shape.relocks).toEqual(['poetry lock -n --no-update']);
  });

  it("uses Django's runner, unless the project has pytest's plugin", async () => {
    const files = { 'manage.py': 'import django', 'shop/tests.py': 'class A(TestCase): pass' };
    expect((await shapeOf(files)).checks.join()).toContain('manage.py test');
    expect((await shapeOf({ ...files, 'requirements.txt': 'pytest-django' })).checks.join()).toContain(
      '-m pytest',
    );
  });

  it.for([
    ['>=3.8.1, <3.11', '3.8 3.9 3.10'],
    ['~=3.10.2', '3.10'],
    ['>3.7,!=3.8.*,<=3.9', '3.7 3.9'],
    ['~3.9 || ==3.12.*', '3.9 3.12'],
    ['^2.7', ''],
  ])('reads the range %s', ([range, versions]) => {
    expect(versionsIn(range).join(' ')).toBe(versions);
  });
});

describe('missing set-up', () => {
  const imported = (file, name) =>
    `${file}:1: in <module>\n    import ${name}\nE   ModuleNotFoundError: No module named '${name}'`;
  it.for([
    [true, '/workspace/.venv/bin/python: No module named pytest'],
    [true, imported('tests/test_a.py', 'yaml')],
    [true, imported('src/shop/cart.py', 'rare_package')],
    [true, "E       fixture 'mocker' not found"],
    [true, 'psycopg2.OperationalError: connection to server at "localhost" (127.0.0.1), port 5432 failed'],
    [false, imported('tests/test_cart.py', 'cart')],
    [false, imported('src/shop/cart.py', 'shop.prices')],
    [false, "E   ImportError: cannot import name 'total' from 'shop'"],
    [false, "E       fixture 'cart' not found"],
  ])('is %s of %s', ([isMissing, output]) => {
    expect(missingSetup.some((sign) => sign.test(output))).toBe(isMissing);
  });
});
