import { describe, expect, it } from 'vitest';
import { ecosystems, readProject, readTestResults } from './index.ts';
import { readJunit } from './junit.ts';
import { versionsIn } from './python/interpreter.ts';

const shapeOf = (files) =>
  readProject(
    {
      files: async () => Object.keys(files).map((path) => ({ path, blob: '-' })),
      text: async (_, path) => files[path],
    },
    'HEAD',
  );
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
    [true, 'Could NOT find ZLIB (missing: ZLIB_LIBRARY)'],
    [
      true,
      '[ERROR] Failed to execute goal on project a: Could not resolve dependencies for project a:a:jar:1',
    ],
    [false, imported('tests/test_cart.py', 'cart')],
    [false, imported('src/shop/cart.py', 'shop.prices')],
    [false, "E   ImportError: cannot import name 'total' from 'shop'"],
    [false, "E       fixture 'cart' not found"],
    [false, 'test.c:1:10: fatal error: cart.h: No such file or directory'],
  ])('is %s of %s', ([isMissing, output]) => {
    const signs = ecosystems.flatMap(({ missingSetup = [] }) => missingSetup);
    expect(signs.some((sign) => sign.test(output))).toBe(isMissing);
  });
});

describe('Make and CMake', () => {
  it.for([
    ['a test target', { Makefile: 'all: a\ncheck: all\n\t./a', 'a.c': '' }, ['make -k check']],
    ['the build', { Makefile: 'CC := gcc\nhelp:\n\t@echo\nall: a\n', 'a.c': '' }, ['make -k all']],
    ['the tests of shell scripts', { Makefile: 'test:\n\t./run.sh' }, ['make -k test']],
    ['nothing for documents', { Makefile: 'book.pdf: book.tex' }, []],
    [
      'no wrapper',
      { Makefile: 'test: unit\nunit:\n\n\tpytest', 'test_a.py': '', 'a.c': '' },
      ['.venv/bin/python -m pytest -q'],
    ],
    ['no piece of another build', { 'src/CMakeLists.txt': 'add_library(a a.c)' }, []],
    [
      'CMake before Make, outside a tracked build folder',
      {
        'CMakeLists.txt': 'project(a)\noption(A_NO_TESTS "")',
        Makefile: 'test:',
        'build/a.sh': '',
        'src/Makefile': 'a:',
        'src/a.c': '',
      },
      ['cmake -S . -B cmake-build && cmake --build cmake-build -j 4 -- -k'],
    ],
  ])('checks %s', async ([, files, checks]) => {
    expect((await shapeOf(files)).checks).toEqual(checks);
  });

  it("reads ctest's lines, and no cases that only a failure shows", () => {
    const output = `1/4 Test #1: reads a.b ........   Passed    0.01 sec
2/4 Test #2: crashes ..........***Exception: SegFault  0.10 sec
a.c:3:inner:PASS
3/4 Test #3: off ..............***Not Run (Disabled)   0.00 sec
4/4 Test #4: slow .............***Timeout   1.00 sec`;
    expect(Object.fromEntries(readTestResults({ output, reports: new Map() }))).toEqual({
      'ctest reads a.b': 'passed',
      'ctest crashes': 'failed',
      'ctest off': 'skipped',
      'ctest slow': 'failed',
    });
  });
});

describe('JUnit reports', () => {
  it('reads nested suites, and is not misled by what tests print', () => {
    const xml = `<?xml version="1.0"?><testsuites><testsuite name="Outer"><testsuite name="Inner">
      <testcase name="a &lt; 1"><system-out><![CDATA[</system-out><failure/><testcase name="x"/>]]></system-out></testcase>
      <testcase classname="B" name="007"><error message="a > b">trace</error></testcase>
      <testcase classname="B" name="flaky"><flakyFailure/></testcase>
      <testcase classname="B" name="empty"><failure/></testcase>
      <testcase classname="B" name="off"><skipped/></testcase>
    </testsuite></testsuite></testsuites>`;
    expect(readJunit(xml).map(({ className, name, status }) => `${className}.${name} ${status}`)).toEqual([
      'Inner.a < 1 passed',
      'B.007 failed',
      'B.flaky passed',
      'B.empty failed',
      'B.off skipped',
    ]);
  });

  it('reads a large report with many escaped characters', () => {
    const xml = `<testsuite>${'<testcase name="&lt;&quot;a&quot;&gt;"/>'.repeat(30_000)}</testsuite>`;
    expect(readJunit(xml)).toHaveLength(30_000);
  });

  it('takes nothing from a report that was cut short', () => {
    expect(readJunit('<testsuite><testcase name="a"><fail')).toEqual([]);
  });

  it("leaves an object's address out of a name", () => {
    const report =
      './core/target/surefire-reports/TEST-A.xml\n<testsuite><testcase classname="A" name="b[Cart@1b6d3586]"/></testsuite>';
    const results = readTestResults({ output: '', reports: new Map([['jvm-1.report', report]]) });
    expect([...results.keys()]).toEqual(['core: A.b[Cart]']);
  });
});
