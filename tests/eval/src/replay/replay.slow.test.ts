import {
  cleanEnvironment,
  complete,
  ROOT,
  run,
  ScriptedModel,
  temporaryFolder,
  write,
} from '@crewline/testing';
import { execa } from 'execa';
import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { git, putFiles, userRepository } from '../../../e2e/project-folder.ts';
import type { summaryOf } from '../report.ts';
import type { Replay } from './replay.ts';

const parent = temporaryFolder();
afterAll(() => rmSync(parent, { recursive: true, force: true }));

const suite = (...lines: string[]) =>
  `const assert = require('node:assert'), fs = require('node:fs'), isAdult = require('../age.js');
require('node:test')('ages', () => { ${lines.join('; ')} });\n`;

async function commit(folder: string, files: Parameters<typeof putFiles>[1]): Promise<string> {
  putFiles(folder, files);
  await git(folder, 'add', '--all');
  await git(folder, 'commit', '--quiet', '--message=Fix the limit');
  return git(folder, 'rev-parse', 'HEAD');
}

const replayWith = (env: object, ...args: string[]) =>
  execa('npm', ['run', '--silent', 'eval', '--', '--replay', ...args], {
    cwd: ROOT,
    env: { ...cleanEnvironment(), ...env },
    extendEnv: false,
    reject: false,
  });
const replay = (...args: string[]) => replayWith({}, ...args);

test('a real fix is verified and a planted break fails, with any files, and the repository is only read', async () => {
  const folder = await userRepository(parent, {
    'package.json': '{ "scripts": { "test": "node --test" } }',
    'age.js': 'module.exports = (age) => age > 18;\n',
    'test/age.test.js': suite('assert(isAdult(30))'),
    'old.txt': 'moves\n',
  });
  await git(folder, 'mv', 'old.txt', 'new.txt');
  const withTests = await commit(folder, {
    'age.js': 'module.exports = (age) => age >= 18;\n',
    'test/noise.bin': randomBytes(150_000),
    'test/age.test.js': suite(
      'assert(isAdult(18))',
      "assert.equal(fs.statSync('test/noise.bin').size, 150000)",
      "assert(fs.existsSync('new.txt') && !fs.existsSync('old.txt'))",
    ),
  });
  await commit(folder, {
    'test/words.test.js': suite("assert(isAdult('18 years'))").replace('ages', 'words'),
  });
  const withoutTests = await commit(folder, { 'age.js': 'module.exports = (age) => parseInt(age) >= 18;\n' });
  putFiles(folder, { 'age.js': 'work in progress' });

  const { exitCode, stdout } = await replay(folder, withTests, folder, withoutTests, '--json');
  const right = (kind: string) => ({
    testsRan: true,
    fix: { verdict: 'verified', checks: [{ status: 'passed' }] },
    break: { verdict: 'failed', kind },
  });
  expect(JSON.parse(stdout) as Replay[]).toMatchObject([right('unfixed'), right('mutation')]);
  expect(exitCode).toBe(0);
  expect(await git(folder, 'status', '--short')).toBe(' M age.js');
  expect(await git(folder, 'rev-parse', 'HEAD')).toBe(withoutTests);
});

test('a project with no tests, and a commit that is not there, are wrong and say why', async () => {
  const folder = await userRepository(parent, { 'web/age.lua': 'return 1 > 2\n' });
  await commit(folder, { 'web/age.lua': 'return 1 >= 2\n' });
  const { exitCode, stdout } = await replay(join(folder, 'web'), 'HEAD', folder, 'nothing');
  expect(stdout).toContain("The project's tests did not run.");
  expect(stdout).toContain('Planted (mutation): age.lua:1 has `return 1 < 2` for `return 1 >= 2`');
  expect(stdout).toContain('is not a repository with a commit nothing');
  expect(exitCode).toBe(1);
});

test("a model that is given the report alone is judged by the commit's tests, which it never sees", async () => {
  const folder = await userRepository(parent, {
    'package.json': '{ "scripts": { "test": "node --test" } }',
    'age.js': 'module.exports = (age) => age > 18;\n',
    'test/age.test.js': suite('assert(isAdult(30))'),
  });
  const fix = await commit(folder, {
    'age.js': 'module.exports = (age) => age >= 18;\n',
    'test/age.test.js': suite('assert(isAdult(18))', 'assert(!isAdult(17))'),
  });
  await git(folder, 'tag', 'later');
  putFiles(parent, { 'report.md': 'Someone of 18 is an adult.' });
  const model = await ScriptedModel.start();
  onTestFinished(() => model.stop());
  const verdictOf = async (condition: string, tests = 'npm test') => {
    model.play('', ({ turn }) =>
      turn === 0
        ? [
            run('git log --all -p'),
            write('age.js', `module.exports = (age) => ${condition};\n`),
            write('test/new.test.js', suite('assert(isAdult(18))').replace('ages', 'eighteen')),
          ]
        : [complete('Done.')],
    );
    const { stdout } = await replayWith(
      { OPENAI_BASE_URL: model.url, OPENAI_MODEL: 'coder', CREWLINE_MUTANT_SECONDS: '0' },
      folder,
      fix,
      '--ask',
      join(parent, 'report.md'),
      '--tests',
      tests,
      '--pipeline',
      'quick',
      '--json',
    );
    return (JSON.parse(stdout) as ReturnType<typeof summaryOf>).scores[0];
  };

  expect(await verdictOf('age > 17')).toMatchObject({ verdict: 'right' });
  expect(await verdictOf('age > 10')).toMatchObject({ verdict: 'false_success' });
  expect(await verdictOf('age > 17', 'true')).toMatchObject({
    verdict: 'not_run',
    reason: "The commit's tests pass without its change, so they cannot judge another.",
  });
  const seen = JSON.stringify(model.calls.map(({ body }) => body));
  expect(seen).toContain('age > 18');
  expect(seen).not.toContain('isAdult(17)');
});
