import { sampleProjects } from '@crewline/testing/sample-project';
import { afterAll, describe, expect, it } from 'vitest';

const samples = await sampleProjects();
afterAll(samples.close);

/** `first` runs before the install, to make a lock. */
async function setUp(files, first = 'true') {
  const project = await samples.open(files);
  expect(await project.run(first)).toMatchObject({ exitCode: 0 });
  await project.runSteps('installs');
  return project;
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
      const { exitCode, results } = await project.check(command);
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
      expect((await project.check()).results).toEqual(PYTHON_RESULTS);

      await project.write({ 'pyproject.toml': manifest('"six>=1.15.0", "mdurl"') });
      await expect(project.runSteps('installs')).rejects.toThrow(/lock/);
      await project.runSteps('relocks');
      expect(await project.read(lock)).toMatch(/name = "mdurl".*name = "six"\nversion = "1.15.0"/s);
    },
  );

  it("uv installs from the machine's index, and keeps another's addresses in the lock", async () => {
    const manifest = (wanted) => `${PROJECT}dependencies = [${wanted}]`;
    const made = await setUp(
      { 'pyproject.toml': manifest('"six==1.15.0"'), 'a.py': '', 'uv.lock': '' },
      'rm uv.lock && uv lock',
    );
    const lock = (await made.read('uv.lock')).replaceAll(/https?:\/\/[^/]+/g, 'https://index.test');
    const project = await setUp({ 'pyproject.toml': manifest('"six==1.15.0"'), 'a.py': '', 'uv.lock': lock });
    expect((await project.run('uv run python -c "import six; print(six.__version__)"')).output).toBe(
      '1.15.0\n',
    );
    expect(await project.read('uv.lock')).toBe(lock);

    await project.write({ 'pyproject.toml': manifest('"six", "mdurl"') });
    await expect(project.runSteps('installs')).rejects.toThrow('needs to be updated');
    await project.runSteps('relocks');
    expect(await project.read('uv.lock')).toMatch(/mdurl-.*\.whl.*six-1\.15\.0/s);
    expect(new Set((await project.read('uv.lock')).match(/https?:\/\/[^/]+/g))).toEqual(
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
    await project.runSteps('builds');
    expect((await project.check()).results).toEqual({ 'test_fast.py::test_it': 'passed' });
    await project.write({ 'fast.c': 'this is not C' });
    await project.runSteps('builds');
    expect((await project.check()).results).toEqual({ 'test_fast.py::test_it': 'failed' });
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
    expect(project.warnings.join()).toMatch(/asks for Python 3\.99, which this machine lacks/);
    expect(await project.check()).toMatchObject({ exitCode: 1, results });
    expect(await project.check('python3 -m unittest --failfast')).toMatchObject({ exitCode: 1, results });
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
    expect(project.warnings).toEqual([]);
    expect((await project.run('python3 -V')).output).toContain(`Python ${other.slice(6)}.`);
  });
});
