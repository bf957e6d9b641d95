import { sampleProjects } from '@crewline/testing/sample-project';
import { afterAll, describe, expect, it } from 'vitest';

const samples = await sampleProjects();
afterAll(samples.close);

const SUITE = `describe('sums', () => {
  it('adds', () => {});
  it('carries', () => { throw new Error('wrong'); });
  SKIP('rounds', () => {});
});`;
const suite = (head = '', skip = 'it.skip') => `${head}\n${SUITE.replace('SKIP', skip)}`;
const named = (prefix) => ({
  [`${prefix}adds`]: 'passed',
  [`${prefix}carries`]: 'failed',
  [`${prefix}rounds`]: 'skipped',
});
const FLAT = `test('adds', (t) => { t.PASS(); t.end?.(); });
test('carries', (t) => { t.fail(); t.end?.(); });
test.skip('rounds', () => {});`;

const runners = [
  {
    command: 'node --test --test-reporter=spec node/',
    files: {
      'node/a.test.mjs': suite("import { describe, it } from 'node:test';"),
      'node/broken.test.js': "require('./absent');",
      'node/plain.test.js': '',
    },
    results: {
      ...named('node/a.test.mjs > sums > '),
      'node/broken.test.js': 'failed',
      'node/plain.test.js': 'passed',
    },
  },
  { command: 'node node/a.test.mjs', results: named('node/a.test.mjs > sums > ') },
  {
    command: 'NODE_OPTIONS=--experimental-vm-modules npx jest --maxWorkers=2 jest/',
    files: { 'jest/a.test.js': suite(), 'jest/broken.test.js': "require('./absent');" },
    results: { ...named('jest/a.test.js > sums > '), 'jest/broken.test.js': 'failed' },
  },
  {
    command: 'npx vitest --globals vitest/',
    files: { 'vitest/a.test.js': suite(), 'vitest/broken.test.js': "import './absent';" },
    results: { ...named('vitest/a.test.js > sums > '), 'vitest/broken.test.js': 'failed' },
  },
  { command: 'npx mocha mocha/', files: { 'mocha/a.js': suite() }, results: named('mocha/a.js > sums > ') },
  { command: 'npx mocha --parallel --jobs 2 mocha/', results: named('mocha/a.js > sums > ') },
  {
    command: 'npx jasmine jasmine/a.js',
    files: { 'jasmine/a.js': suite('', 'xit') },
    results: named('. > sums '),
  },
  {
    command: 'npx ava ava/a.mjs',
    files: { 'ava/a.mjs': `import test from 'ava';\n${FLAT.replace('PASS', 'pass')}` },
    results: named('ava/a.mjs > '),
  },
  { command: 'npx ava --no-worker-threads ava/a.mjs', results: named('ava/a.mjs > ') },
  {
    command: 'set -o pipefail; npx tape tape/a.js | tail -1',
    files: { 'tape/a.js': `const test = require('tape');\n${FLAT.replace('PASS', 'pass')}` },
    results: named('. > '),
  },
  {
    command: 'npx tap --disable-coverage tap/a.js',
    files: {
      'tap/a.js': `const tap = require('tap');\n${FLAT.replace('PASS', 'pass').replaceAll(/^test(?:\.(skip))?/gm, (_, skip) => `tap.${skip ?? 'test'}`)}`,
    },
    results: named('tap/a.js > '),
  },
  {
    command: 'npx uvu uvu',
    files: {
      'uvu/a.mjs':
        "import { test } from 'uvu'; test('adds', () => {}); test('carries', () => { throw new Error('wrong'); }); test.run();",
    },
    results: { 'a.mjs > adds': 'passed', 'a.mjs > carries': 'failed' },
  },
];

const project = await samples.open({
  'package.json': {
    devDependencies: {
      jest: '30',
      vitest: '4',
      mocha: '12',
      jasmine: '5',
      ava: '6',
      tape: '5',
      tap: '21',
      uvu: '0.5',
    },
  },
  ...Object.assign({}, ...runners.map(({ files }) => files)),
  'outer/a.js': `const { spawnSync } = require('child_process'), assert = require('assert');
    it('starts a runner whose test fails', function () {
      this.timeout(30000);
      assert.equal(process.env.NODE_OPTIONS, '--no-warnings');
      assert.equal(spawnSync('node', ['--test', 'node/a.test.mjs']).status, 1);
    });`,
});
await project.runSteps('installs');

describe.concurrent('single results', () => {
  it.for(runners)('come from $command', async ({ command, results }) => {
    const run = await project.check(command);
    expect(run.results, run.output).toEqual(results);
    expect(run.exitCode).toBeGreaterThan(0);
  });

  it('leave out a runner that a test starts, and leave the tests their own NODE_OPTIONS', async () => {
    const run = await project.check('NODE_OPTIONS="$NODE_OPTIONS --no-warnings" npx mocha outer/');
    expect(run.results, run.output).toEqual({ 'outer/a.js > starts a runner whose test fails': 'passed' });
    expect(run.exitCode).toBe(0);
  });
});
