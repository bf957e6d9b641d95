import { findExecutable } from '@crewline/programs';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { createSandbox } from './index.ts';

const root = fs.mkdtempSync(join(tmpdir(), 'toolchains-'));
const sandbox = createSandbox({ driver: 'auto', network: 'registries' });

afterAll(async () => {
  await sandbox.close();
  fs.rmSync(root, { recursive: true, force: true });
});

function runIn(folder, command) {
  const signal = new AbortController().signal;
  return sandbox.run({ command, folder, cacheFolder: join(root, 'cache'), timeoutMs: 280_000, signal });
}

const projects = [
  {
    program: 'npm',
    files: {
      'package.json': '{"scripts": {"test": "node --test"}}',
      'a.test.js': "require('node:test')('seven', () => require('node:assert')(require('is-number')(7)));",
    },
    commands: ['npm install is-number@7.0.0', 'npm test'],
    proof: /pass 1/,
  },
  {
    program: 'python3',
    files: {
      'test_a.py':
        'import six, unittest\nclass A(unittest.TestCase):\n  def test(self): self.assertEqual(six.__version__, "1.16.0")',
    },
    commands: [
      'python3 -m venv .venv && source .venv/bin/activate && pip install six==1.16.0',
      '.venv/bin/python -m unittest',
    ],
    proof: /Ran 1 test.*OK/s,
  },
  {
    program: 'go',
    files: {
      'go.mod': 'module a\ngo 1.19\n',
      'a_test.go':
        'package a\nimport ("testing"; "golang.org/x/sync/semaphore")\nfunc TestA(t *testing.T) { if !semaphore.NewWeighted(1).TryAcquire(1) { t.Fail() } }',
    },
    commands: ['go get golang.org/x/sync@v0.6.0', 'go test -vet=off -gcflags="all=-N -l"'],
    proof: /^ok\s+a/m,
  },
  {
    program: 'cargo',
    files: {
      'Cargo.toml':
        '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\nitoa = "=1.0.11"',
      'src/lib.rs': '#[test] fn seven() { assert_eq!(itoa::Buffer::new().format(7), "7"); }',
    },
    commands: ['cargo fetch', 'cargo test --lib'],
    proof: /1 passed/,
  },
];

it.skipIf(process.platform !== 'linux')("hides the machine's Python packages, and keeps pip", async () => {
  const folder = fs.mkdtempSync(join(root, 'pip-'));
  await sandbox.adopt(folder);
  const run = async (command) => (await runIn(folder, command)).output.trim();
  const list =
    'import os, site; print(*{n for p in site.getsitepackages() if os.path.isdir(p) for n in os.listdir(p)})';
  expect(await run(`python3 -c '${list}'`)).toBe('pip');
  expect(await run('pytest --version || python -m pytest --version')).toContain('No module named pytest');
  await run('pip install -q pytest');
  expect(await run('pytest --version')).toMatch(/^pytest \d/);
});

describe.concurrent("with the machine's own registries", () => {
  it.for(projects)(
    'a $program project installs a dependency and passes its tests',
    async (project, { skip }) => {
      skip(!findExecutable(project.program, process.env.PATH), `${project.program} is not installed`);
      const folder = join(root, project.program);
      for (const [path, content] of Object.entries(project.files)) {
        fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
        fs.writeFileSync(join(folder, path), content);
      }
      await sandbox.adopt(folder);

      let output;
      for (const command of project.commands) {
        const result = await runIn(folder, command);
        expect(result).toEqual({ ending: 'exited', exitCode: 0, blockedHosts: [], output: result.output });
        output = result.output;
      }
      expect(output).toMatch(project.proof);
    },
    300_000,
  );
});
