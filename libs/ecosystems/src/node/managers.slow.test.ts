import { sampleProjects } from '@crewline/testing/sample-project';
import { afterAll, describe, expect, it } from 'vitest';

const samples = await sampleProjects();
afterAll(samples.close);

const test = (body) => `const test = require('node:test'), assert = require('node:assert');\n${body}`;

const workspace = (packageManager, sibling) => ({
  'package.json': {
    name: 'root',
    private: true,
    packageManager,
    workspaces: ['packages/*'],
    scripts: packageManager.startsWith('pnpm@9') ? { test: 'pnpm -r test' } : {},
  },
  ...(packageManager.startsWith('pnpm') && { 'pnpm-workspace.yaml': 'packages: [packages/*]' }),
  'packages/app/package.json': {
    name: 'app',
    version: '1.0.0',
    dependencies: { 'sample-core': sibling },
    scripts: { test: 'node --test' },
  },
  'packages/app/a.test.js': test(`test('loads the build', () => assert.equal(require('sample-core'), true));
    test('fails', () => assert.fail()); test.skip('waits');`),
  'packages/core/package.json': {
    name: 'sample-core',
    version: '1.0.0',
    main: 'built.js',
    ...(packageManager.startsWith('yarn@1') && { engines: { node: '>=99' } }),
    dependencies: { 'is-number': '7.0.0' },
    scripts: { build: 'cp source.js built.js', test: 'node --test' },
  },
  'packages/core/source.js': "module.exports = require('is-number')(7);",
  'packages/core/a.test.js': test("test('fails too', () => assert.fail());"),
});

describe.concurrent('a workspace', () => {
  it.for([
    ['npm@10.9.2', '*', 'package-lock.json'],
    ['pnpm@9.15.4', 'workspace:*', 'pnpm-lock.yaml'],
    ['pnpm@11.0.0', 'workspace:*', 'pnpm-lock.yaml'],
    ['yarn@1.22.22', '*', 'yarn.lock'],
    ['yarn@4.9.1', 'workspace:*', 'yarn.lock'],
    ['bun@1.2.20', 'workspace:*', 'bun.lock'],
  ])(
    'of %s installs, obeys and refreshes its lock, and tests every member',
    async ([manager, sibling, lock]) => {
      const files = workspace(manager, sibling);
      const project = await samples.open(files);
      expect(project.warnings).toEqual([]);
      await project.runSteps('installs');
      const locked = await project.track(lock);

      const root = files['package.json'];
      await project.write({ 'package.json': { ...root, dependencies: { isarray: '2.0.5' } } });
      await expect(project.runSteps('installs')).rejects.toThrow(/lock/i);
      await project.runSteps('relocks', 'installs', 'builds');
      const relocked = await project.read(lock);
      expect(relocked).toContain('isarray');
      expect(relocked).toContain(/is-number.*7\.0\.0/.exec(locked)[0]);

      const { results, exitCode, output } = await project.check();
      expect(results, output).toEqual({
        'packages/app/a.test.js > loads the build': 'passed',
        'packages/app/a.test.js > fails': 'failed',
        'packages/app/a.test.js > waits': 'skipped',
        'packages/core/a.test.js > fails too': 'failed',
      });
      expect(exitCode).toBe(1);
      expect((await project.run('ls -A')).output).not.toMatch(/store|cache/);
    },
  );
});

describe.concurrent('a project', () => {
  const ADDON = {
    'binding.gyp': { targets: [{ target_name: 'addon', sources: ['addon.c'] }] },
    'addon.c':
      '#include <node_api.h>\nNAPI_MODULE_INIT() { napi_create_int32(env, 7, &exports); return exports; }',
    'package.json': { scripts: { test: 'node --test' } },
    'a.test.js': test(
      "test(process.version.split('.')[0], () => assert.equal(require('./build/Release/addon'), 7));",
    ),
  };

  it.for([[process.versions.node.split('.')[0]], ['18']])(
    'that wants Node %s compiles and tests a native module with it',
    async ([major]) => {
      const project = await samples.open({ ...ADDON, '.nvmrc': major });
      await project.runSteps('installs', 'builds');
      const { results, output } = await project.check();
      expect(results, output).toEqual({ [`a.test.js > v${major}`]: 'passed' });
      expect(project.warnings).toEqual([]);
    },
  );

  it('is told when its Node cannot be had', async () => {
    const { warnings } = await samples.open({ 'package.json': {}, '.node-version': '62' });
    expect(warnings).toEqual([expect.stringMatching(/\.node-version asks for Node .*62.* run on v\d/)]);
  });

  it("cannot import the machine's own packages", async () => {
    const project = await samples.open({ 'package.json': {} });
    expect((await project.run('node -e "require(\'npm/package.json\')"')).output).toContain(
      'Cannot find module',
    );
  });

  it("gets single results from bun's own runner", async () => {
    const project = await samples.open({
      'package.json': { packageManager: 'bun@1.2.20' },
      'a.test.ts': `import { describe, it } from 'bun:test';
        describe('sums', () => { it('adds', () => {}); it('carries', () => { throw 1; }); it.skip('rounds', () => {}); });`,
    });
    const { results, output } = await project.check();
    expect(results, output).toEqual({
      'a.test.ts > sums > adds': 'passed',
      'a.test.ts > sums > carries': 'failed',
      'a.test.ts > sums > rounds': 'skipped',
    });
  });
});
