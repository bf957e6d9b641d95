// Small projects of each shape, installed and tested in the real sandbox with the machine's registries.
import { findExecutable } from '@crewline/programs';
import { createSandbox } from '@crewline/sandbox';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { readProject, readTestResults, withReporting } from './index.ts';

const root = fs.mkdtempSync(join(tmpdir(), 'shapes-'));
const sandbox = createSandbox({ driver: 'auto', network: 'registries' });
const has = (program) => Boolean(findExecutable(program, process.env.PATH));

afterAll(async () => {
  await sandbox.close();
  fs.rmSync(root, { recursive: true, force: true });
});

/** Takes the files through the steps that a job takes. `first` runs before the install, to make a lock. */
async function setUp(files, first?: string) {
  const folder = fs.mkdtempSync(join(root, 'project-'));
  const read = (path) => fs.readFileSync(join(folder, path), 'utf8');
  const write = async (changes) => {
    for (const [path, content] of Object.entries<string>(changes)) {
      fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
      fs.writeFileSync(join(folder, path), content);
    }
    await sandbox.adopt(folder);
  };
  await write(files);
  const shape = await readProject(
    {
      files: async () => Object.keys(files).map((path) => ({ path, blob: '' })),
      text: async (_, path) => files[path],
    },
    'HEAD',
  );
  const execute = (command, options = {}) =>
    sandbox.run({
      command,
      folder,
      cacheFolder: join(root, 'cache'),
      tools: { folder: `${folder}-tools` },
      timeoutMs: 170_000,
      signal: new AbortController().signal,
      ...options,
    });
  const run = (command, options = {}) => execute([...shape.activations, command].join('\n'), options);
  const succeeds = ({ exitCode, output }) => expect(exitCode === 0 ? '' : `Failed: ${output}`).toBe('');

  let warnings = '';
  for (const command of shape.provisions) {
    const empty = fs.mkdtempSync(join(root, 'empty-'));
    await sandbox.adopt(empty);
    const result = await execute(command, {
      folder: empty,
      tools: { folder: `${folder}-tools`, isWritable: true },
    });
    succeeds(result);
    warnings += result.output.match(/^warning: .*/gm)?.join('\n') ?? '';
  }
  for (const command of [...(first ? [first] : []), ...shape.installs]) succeeds(await run(command));
  const test = async (command = shape.checks.join(' && ')) => {
    for (const build of shape.builds) await run(build);
    const { exitCode, output, record } = await run(withReporting(command), { isRecorded: true });
    return { exitCode, output, results: Object.fromEntries(readTestResults(record)) };
  };
  return { shape, warnings, run, test, write, read };
}

const PYTHON_TESTS = `import pytest, six, shop
def test_pass(): assert shop.total() == 3 and six.__version__ == "1.15.0"
def test_fail(): assert shop.total() == 4
@pytest.mark.skip
def test_skip(): pass
`;
const PYTHON_SOURCES = {
  'src/shop/__init__.py': 'def total(): return 3\n',
  'tests/test_shop.py': PYTHON_TESTS,
};
const PYTHON_RESULTS = {
  'tests/test_shop.py::test_pass': 'passed',
  'tests/test_shop.py::test_fail': 'failed',
  'tests/test_shop.py::test_skip': 'skipped',
};
const PROJECT = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.9"\n';
const FLIT = '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n';

describe.concurrent('Python', () => {
  it('pip installs groups, extras and files, and every way to start pytest reports alike', async () => {
    const project = await setUp({
      ...PYTHON_SOURCES,
      'pyproject.toml': `${PROJECT}description = ""\noptional-dependencies.test = ["idna"]\n${FLIT}
[dependency-groups]\ntests = [{ include-group = "base" }]\nbase = ["mdurl"]
[tool.pytest.ini_options]\naddopts = "-x"\nfilterwarnings = ["error"]`,
      'requirements/tests.txt': 'six==1.15.0',
      'tests/test_broken.py': 'import absent',
      'tests/test_more.py': `import idna, mdurl, os, pytest, subprocess, sys, uuid
@pytest.mark.parametrize("value", [__file__, str(uuid.uuid4())])
def test_named(value): pass
def test_inner(tmp_path):
    assert "PYTHONPATH" not in os.environ or os.environ["PYTHONPATH"] == "src"
    (tmp_path / "test_in.py").write_text("def test_a(): assert 0\\ndef test_b(): assert 0")
    assert b"1 failed" in subprocess.run([sys.executable, "-m", "pytest", "-x"], cwd=tmp_path, capture_output=True).stdout
    assert pytest.main([str(tmp_path)]) == 1`,
    });
    for (const command of [undefined, 'PYTHONPATH=src .venv/bin/pytest', 'cd tests && ../.venv/bin/pytest']) {
      const { exitCode, results } = await project.test(command);
      expect(results).toEqual({
        ...PYTHON_RESULTS,
        'tests/test_broken.py': 'failed',
        'tests/test_more.py::test_named[tests/test_more.py]': 'passed',
        'tests/test_more.py::test_named[<uuid>]': 'passed',
        'tests/test_more.py::test_inner': 'passed',
      });
      expect(exitCode).toBe(1);
    }
  });

  it.for([
    {
      manager: 'uv',
      lock: 'uv.lock',
      manifest: (wanted) =>
        `${PROJECT}description = ""\ndependencies = [${wanted}]\n${FLIT}[dependency-groups]\ntest = ["pytest"]`,
    },
    {
      manager: 'poetry',
      lock: 'poetry.lock',
      manifest: (wanted) =>
        `${PROJECT}dependencies = [${wanted}]\n[tool.poetry.group.test]\noptional = true\ndependencies.pytest = "*"`,
    },
  ])(
    '$manager obeys its lock, and adds to it without moving the rest',
    async ({ manager, lock, manifest }) => {
      const project = await setUp(
        { ...PYTHON_SOURCES, 'pyproject.toml': manifest('"six==1.15.0"'), [lock]: '' },
        `rm ${lock} && ${manager} lock && sed -i.old 's/six==/six>=/' pyproject.toml && ${manager} lock`,
      );
      expect((await project.test()).results).toEqual(PYTHON_RESULTS);

      await project.write({ 'pyproject.toml': manifest('"six>=1.15.0", "mdurl"') });
      expect((await project.run(project.shape.installs[0])).exitCode).not.toBe(0);
      expect((await project.run(project.shape.relocks[0])).exitCode).toBe(0);
      expect(project.read(lock)).toMatch(/name = "mdurl".*name = "six"\nversion = "1.15.0"/s);
    },
  );

  it("uv installs from the machine's index, and keeps another's addresses in the lock", async () => {
    const manifest = (wanted) => `${PROJECT}dependencies = [${wanted}]`;
    const made = await setUp(
      { 'pyproject.toml': manifest('"six==1.15.0"'), 'a.py': '', 'uv.lock': '' },
      'rm uv.lock && uv lock',
    );
    const lock = made.read('uv.lock').replaceAll(/https?:\/\/[^/]+/g, 'https://index.test');
    const project = await setUp({ 'pyproject.toml': manifest('"six==1.15.0"'), 'a.py': '', 'uv.lock': lock });
    expect((await project.run('uv run python -c "import six; print(six.__version__)"')).output).toBe(
      '1.15.0\n',
    );
    expect(project.read('uv.lock')).toBe(lock);

    await project.write({ 'pyproject.toml': manifest('"six", "mdurl"') });
    expect((await project.run(project.shape.installs[0])).output).toContain('needs to be updated');
    await project.run(project.shape.relocks[0]);
    expect(project.read('uv.lock')).toMatch(/mdurl-.*\.whl.*six-1\.15\.0/s);
    expect(new Set(project.read('uv.lock').match(/https?:\/\/[^/]+/g))).toEqual(
      new Set(['https://index.test']),
    );
  });

  it('compiles an extension again from the code at hand', async () => {
    const source = (answer) => `#include <Python.h>
static struct PyModuleDef module = { PyModuleDef_HEAD_INIT, "fast", "${answer}" };
PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }`;
    const project = await setUp(
      {
        'setup.py':
          'from setuptools import *\nsetup(name="fast", ext_modules=[Extension("fast", ["fast.c"], optional=True)])',
        'pyproject.toml':
          '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"',
        'fast.c': source('old'),
        'test_fast.py': 'def test_it():\n  import fast\n  assert fast.__doc__ == "new"',
      },
      'git init -q',
    );
    await project.write({ 'fast.c': source('new') });
    expect((await project.test()).results).toEqual({ 'test_fast.py::test_it': 'passed' });
    await project.write({ 'fast.c': 'this is not C' });
    expect((await project.test()).results).toEqual({ 'test_fast.py::test_it': 'failed' });
  });

  it("names unittest's tests as pytest does, and warns of a Python that is missing", async () => {
    const project = await setUp({
      '.python-version': '3.99\n',
      'tests.py': `import unittest
class Sums(unittest.TestCase):
  def test_pass(self): pass
  def test_fail(self):
    for number in (1, 2):
      with self.subTest(number): self.assertEqual(number, 1)
  @unittest.skip("later")
  def test_skip(self): pass`,
    });
    const results = {
      'tests.py::Sums::test_pass': 'passed',
      'tests.py::Sums::test_fail': 'failed',
      'tests.py::Sums::test_skip': 'skipped',
    };
    expect(project.warnings).toMatch(/asks for Python 3\.99, which this machine lacks/);
    expect(await project.test()).toMatchObject({ exitCode: 1, results });
    expect(await project.test('python3 -m unittest --failfast')).toMatchObject({ exitCode: 1, results });
  });

  it('uses the wanted Python where the machine has it', async ({ skip }) => {
    const { output } = await (
      await setUp({})
    ).run('compgen -c python3. | grep -E "^python3.[0-9]+$"; python3 -V');
    const other = output
      .match(/^python3\.\d+$/gm)
      ?.find((name) => !output.includes(`Python ${name.slice(6)}.`));
    skip(!other, 'the machine has one Python');
    const project = await setUp({ '.tool-versions': `python ${other.slice(6)}\n`, 'main.py': '' });
    expect(project.warnings).toBe('');
    expect((await project.run('python3 -V')).output).toContain(`Python ${other.slice(6)}.`);
  });
});

const javaTest = (name, body) => `import org.junit.*;\npublic class ${name} { ${body} }`;
const JAVA_TESTS = javaTest(
  'SumTest',
  '@Test public void passes() {} @Test public void fails() { Assert.fail(); } @Ignore @Test public void skips() {}',
);
const javaResults = (prefix) => ({
  [`${prefix}SumTest.passes`]: 'passed',
  [`${prefix}SumTest.fails`]: 'failed',
  [`${prefix}SumTest.skips`]: 'skipped',
});

describe.concurrent('Java', () => {
  it.skipIf(!has('mvn'))(
    'Maven tests the modules behind a failing one, and old reports do not count',
    async () => {
      const id = (name) => `<groupId>shop</groupId><artifactId>${name}</artifactId><version>1</version>`;
      const pom = (body) => `<project><modelVersion>4.0.0</modelVersion>${body}</project>`;
      const plugin = (name, version) =>
        `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;
      const project = await setUp({
        'pom.xml':
          pom(`${id('all')}<packaging>pom</packaging><modules><module>core</module><module>app</module></modules>
        <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
        <build><plugins>${plugin('resources', '3.3.1')}${plugin('compiler', '3.13.0')}${plugin('surefire', '3.5.2')}</plugins></build>`),
        'core/pom.xml': pom(`<parent>${id('all')}</parent>${id('core')}`),
        'core/src/test/java/SumTest.java': JAVA_TESTS,
        'app/pom.xml': pom(
          `<parent>${id('all')}</parent>${id('app')}<dependencies><dependency>${id('core')}</dependency></dependencies>`,
        ),
        'app/src/test/java/AppTest.java': javaTest('AppTest', '@Test public void starts() {}'),
      });
      const first = await project.test();
      expect(first.results).toEqual({ ...javaResults('core: '), 'app: AppTest.starts': 'passed' });
      expect(first.exitCode).toBe(1);

      await project.write({ 'core/src/test/java/SumTest.java': 'this is not Java' });
      const second = await project.test('mvn -q test');
      expect(second.results).toEqual({});
      expect(second.exitCode).toBe(1);
    },
  );

  it.skipIf(!has('gradle'))(
    "Gradle runs the machine's own in place of a download that is blocked",
    async () => {
      const project = await setUp({
        'settings.gradle': 'rootProject.name = "shop"',
        'build.gradle':
          'plugins { id "java" }\nrepositories { mavenCentral() }\ndependencies { testImplementation "junit:junit:4.13.2" }',
        'gradle/wrapper/gradle-wrapper.properties':
          'distributionUrl=https\\://gradle.test/gradle-1.0-bin.zip\n',
        'src/test/java/SumTest.java': JAVA_TESTS,
      });
      expect(project.warnings).toMatch(/asks for Gradle 1\.0.*own is used/);
      expect(await project.test()).toMatchObject({ exitCode: 1, results: javaResults('') });
      await project.run(
        'gradle wrapper --gradle-distribution-url https://gradle.test/gradle-1.0-bin.zip --no-validate-url',
      );
      expect(await project.test('./gradlew test')).toMatchObject({ exitCode: 1, results: javaResults('') });
    },
  );
});

describe.concurrent('C', () => {
  it('CMake turns the tests on, and runs those that compile', async () => {
    const project = await setUp({
      'CMakeLists.txt': `cmake_minimum_required(VERSION 3.16)\nproject(shop C)\noption(SHOP_BUILD_TESTS "" OFF)
if(SHOP_BUILD_TESTS)\nenable_testing()\nforeach(name broken passes fails skips)
add_executable(\${name} \${name}.c)\nadd_test(\${name} \${name})\nendforeach()
set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 77)\nendif()`,
      'broken.c': 'this is not C',
      'passes.c': '#include <stdio.h>\nint main(void) { puts("/any/sum.c:7:adds:PASS"); }',
      'fails.c': 'int main(void) { return 1; }',
      'skips.c': 'int main(void) { return 77; }',
    });
    const { exitCode, results } = await project.test();
    expect(results).toEqual({
      'ctest broken': 'failed',
      'ctest passes': 'passed',
      'ctest fails': 'failed',
      'ctest skips': 'skipped',
      'sum.c::adds': 'passed',
    });
    expect(exitCode).not.toBe(0);
  });

  it.skipIf(!fs.existsSync('/usr/include/gtest'))(
    "Make's test target gives GoogleTest's single results",
    async () => {
      const project = await setUp({
        Makefile: 'sums: sums.cc\n\t$(CXX) -o $@ $< -lgtest -lgtest_main -pthread\ntest: sums\n\t./sums\n',
        'sums.cc':
          '#include <gtest/gtest.h>\nTEST(Sum, Passes) {}\nTEST(Sum, Fails) { FAIL(); }\nTEST(Sum, Skips) { GTEST_SKIP(); }',
      });
      expect((await project.test()).results).toEqual({
        'Sum.Passes': 'passed',
        'Sum.Fails': 'failed',
        'Sum.Skips': 'skipped',
      });
    },
  );

  it('the build is the check of a Makefile with no tests', async () => {
    const project = await setUp({ Makefile: 'hello: hello.c\n', 'hello.c': 'int main(void) { return 0; }' });
    expect((await project.test()).exitCode).toBe(0);
    await project.write({ 'hello.c': 'this is not C' });
    expect((await project.test()).exitCode).toBe(2);
  });
});
