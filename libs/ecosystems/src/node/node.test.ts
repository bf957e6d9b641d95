import { shapeOf } from '@crewline/testing/sample-project';
import { describe, expect, it } from 'vitest';
import { node } from './node.ts';
import { wantedNode } from './node-version.ts';
import { parsePackageJson } from './package-json.ts';

const dependencies = { left: '1' };
const withScripts = (scripts, more = {}) => ({ 'package.json': { dependencies, scripts, ...more } });

it('gives a small new project nothing to wait for', async () => {
  const scripts = { test: 'node --test', start: 'node .' };
  expect(await shapeOf({ 'package.json': { scripts, engines: { node: '>=18' } } })).toMatchObject({
    provisions: [],
    activations: [],
    installs: [],
    relocks: [],
    builds: [],
    checks: ['npm test'],
    howToRun: ['npm start'],
  });
});

describe('the package manager', () => {
  it.for([
    [{}, undefined, 'npm install', undefined],
    [{ 'package-lock.json': '' }, undefined, 'npm ci', undefined],
    [{ 'pnpm-lock.yaml': "lockfileVersion: '6.0'" }, undefined, 'pnpm install --frozen-lockfile', 'pnpm@8'],
    [{ 'pnpm-lock.yaml': "lockfileVersion: '9.0'" }, undefined, 'pnpm install --frozen-lockfile', 'pnpm@9'],
    [{ 'pnpm-workspace.yaml': 'onlyBuiltDependencies: []' }, undefined, 'pnpm install', 'pnpm@10'],
    [{ 'yarn.lock': '# yarn lockfile v1' }, undefined, 'yarn install --frozen-lockfile', 'yarn@1'],
    [{ 'yarn.lock': '__metadata:\n  version: 6' }, undefined, 'yarn install --immutable', 'cli-dist@3'],
    [{ 'bun.lock': '' }, undefined, 'bun install --frozen-lockfile', 'bun@latest'],
    [{ 'package-lock.json': '' }, 'pnpm@9.1.0+sha512.abc', 'pnpm install', 'pnpm@9.1.0'],
    [{ 'yarn.lock': '' }, 'yarn@$(touch x)', 'yarn install --frozen-lockfile', 'yarn@1'],
  ])('of %j with the field %s installs by %s', async ([files, packageManager, install, fetched]) => {
    const { installs, provisions } = await shapeOf({ ...files, ...withScripts({}, { packageManager }) });
    expect(installs).toEqual([install]);
    expect(/fetch \w+ '?(?:@yarnpkg\/)?([\w-]+@[\w.]+)/.exec(provisions.join())?.[1]).toBe(fetched);
    expect(provisions.join()).not.toContain('touch');
  });
});

describe('the wanted Node, on a machine with 20.19.0,', () => {
  it.for([
    [{ '.nvmrc': 'v20\n' }, {}, undefined],
    [{ '.nvmrc': 'lts/*' }, {}, undefined],
    [{ '.nvmrc': '$(touch x)' }, {}, undefined],
    [{}, { engines: { node: '^18 || >=20' } }, undefined],
    [{ '.nvmrc': 'lts/jod' }, {}, 22],
    [{ '.node-version': '20.11.1' }, {}, 20],
    [{ '.tool-versions': 'python 3.12\nnodejs 23.1.0' }, {}, 23],
    [{ '.nvmrc': '18' }, { engines: { node: '>=22' } }, 18],
    [{ '.nvmrc': '20' }, { engines: { node: '>=20.20' } }, 20],
    [{}, { volta: { node: '24.1.0' } }, 24],
    [{}, { engines: { node: '>=21' } }, 22],
    [{}, { engines: { node: '^14 || ^16' } }, 16],
  ])('of %j and %j is %s', async ([files, manifest, major]) => {
    const part = { has: (path) => path in files, read: async (path) => files[path] ?? '' };
    const wanted = await wantedNode(part, parsePackageJson(JSON.stringify(manifest)), undefined, '20.19.0');
    expect(wanted?.major).toBe(major);
  });
});

describe('scripts', () => {
  it("do not count npm's placeholder as a suite", async () => {
    const { checks } = await shapeOf(withScripts({ test: 'echo "Error: no test specified" && exit 1' }));
    expect(checks).toEqual([]);
  });

  it.for([
    [{ prepare: 'husky', postinstall: 'patch-package' }, []],
    [{ prepare: 'husky && tsc' }, ['npm run prepare']],
    [{ prepare: 'npm run build', build: 'tsc' }, ['npm run prepare']],
    [{ postinstall: 'prisma generate', build: 'tsc' }, ['npm run postinstall && npm run build']],
    [{ pretest: 'npm run build', test: 'mocha', build: 'tsc' }, []],
  ])('%j build by %j', async ([scripts, builds]) => {
    expect((await shapeOf(withScripts(scripts))).builds).toEqual(builds);
  });

  it.for([
    [{ build: 'vite build', start: 'node server.js' }, ['npm install', 'npm run build', 'npm start']],
    [{ build: 'vite build', start: 'npx serve dist' }, ['npm install', 'npm run build', 'npm start']],
    [{ build: 'tsc', dev: 'tsc --watch' }, []],
    [{ build: 'vite build', dev: 'vite' }, ['npm install', 'npm run dev']],
    [{ build: 'tsc', prestart: 'npm run build', start: 'node dist' }, ['npm install', 'npm start']],
  ])('%j run by %j', async ([scripts, howToRun]) => {
    expect((await shapeOf(withScripts(scripts))).howToRun).toEqual(howToRun);
  });
});

describe('a workspace', () => {
  const scripts = { build: 'tsc', test: 'mocha' };
  const files = {
    'package.json': { workspaces: ['./packages/*', '!packages/old'] },
    'packages/an app/package.json': { name: 'app', scripts, dependencies: { core: '*' } },
    'packages/core/package.json': { name: 'core', scripts },
    'packages/old/package.json': { name: 'old', scripts },
  };

  it('installs once, and builds each member after those that it needs', async () => {
    expect(await shapeOf(files)).toMatchObject({
      installs: ['npm install'],
      builds: ["(cd ./packages/core && npm run build) && (cd './packages/an app' && npm run build)"],
      checks: ['npm test --workspaces --if-present'],
    });
  });

  it.for([
    ['pnpm --color -r run test', 'pnpm --no-bail --color -r run test'],
    ['pnpm --filter "./packages/*" test', 'pnpm --no-bail --filter "./packages/*" test'],
    ['pnpm run unit -r', 'pnpm test'],
    ['pnpm -r test && pnpm lint', 'pnpm test'],
    ['turbo run test', 'pnpm test --continue'],
  ])('whose root runs `%s` is checked by `%s`', async ([test, check]) => {
    const root = { ...files['package.json'], packageManager: 'pnpm@10.0.0', scripts: { test } };
    expect((await shapeOf({ ...files, 'package.json': root })).checks).toEqual([check]);
  });

  it("keeps the root's pretest before the members' tests", async () => {
    const root = {
      ...files['package.json'],
      packageManager: 'pnpm@10.0.0',
      scripts: { pretest: 'tsc', test: 'pnpm -r test' },
    };
    const { checks } = await shapeOf({ ...files, 'package.json': root });
    expect(checks).toEqual(['pnpm run pretest && pnpm --no-bail -r test']);
  });

  it('passes over a member with the placeholder test', async () => {
    const placeholder = { scripts: { test: 'echo "Error: no test specified" && exit 1' } };
    const { checks } = await shapeOf({ ...files, 'packages/an app/package.json': placeholder });
    expect(checks).toEqual(['(failed=0; (cd ./packages/core && npm test) || failed=1; exit $failed)']);
  });

  it('installs again when a member, a patch or a copied folder changes, and not when its code does', async () => {
    const { manifests } = await shapeOf({
      'package.json': { workspaces: ['a/b/*'], dependencies: { local: 'file:./local/' } },
      'yarn.lock': '',
      'a/b/c/package.json': {},
      'a/b/c/index.js': '',
      'local/index.js': '',
      'patches/left.patch': '',
    });
    expect(manifests.replaceAll('blob ', '').split('\n')).toEqual([
      'package.json',
      'yarn.lock',
      'a/b/c/package.json',
      'local/index.js',
      'patches/left.patch',
    ]);
  });
});

it.for([
  ["Error: Cannot find module 'express'", true],
  ["Cannot find package '@scope/name' imported from /workspace/a.js", true],
  ['sh: 1: jest: not found', true],
  ['Error: connect ECONNREFUSED 127.0.0.1:5432', true],
  ["Error: Cannot find module './sum.js'", false],
  ["Cannot find module '/workspace/src/sum.js' imported from /workspace/a.js", false],
  ["Cannot find module '@/sum' from 'a.test.js'", false],
  ["Cannot find module 'src/sum' from 'a.test.js'", false],
  ['Error: Failed to load url ../src/sum (resolved id: ../src/sum)', false],
  ['sh: 1: ./run.sh: not found', false],
  ['Error: connect ECONNREFUSED 127.0.0.1:3000', false],
])('takes "%s" for missing set-up: %s', ([output, isMissing]) => {
  expect(node.missingSetup.some((sign) => sign.test(output))).toBe(isMissing);
});
