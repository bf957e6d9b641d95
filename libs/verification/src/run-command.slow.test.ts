import { Installer } from '@crewline/environment';
import { findChromium } from '@crewline/page-check';
import { findExecutable, listenOnLoopback } from '@crewline/programs';
import { createSandbox } from '@crewline/sandbox';
import { pageCheckerOptions } from '@crewline/tools';
import { DataFolder, removeTrees } from '@crewline/workspace';
import { randomBytes } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { checkRunCommand } from './run-command.ts';

const root = mkdtempSync(join(tmpdir(), 'run-command-'));
const data = new DataFolder(root);
const dist = resolve(import.meta.dirname, '../../../services/tool-executor/dist');
const { programs, packages } = pageCheckerOptions(dist);
const sandboxWith = (driver) =>
  createSandbox({
    driver,
    network: 'registries',
    packages,
    programs: { ...programs, 'watch-run': join(dist, 'watch-run.js') },
  });
const [isolated, bare] = ['auto', 'none'].map(sandboxWith);
afterAll(async () => {
  await Promise.all([isolated.close(), bare.close()]);
  await removeTrees(root);
});

async function check(files, { before, prd = '', given = {}, refusal = null, sandbox = isolated } = {}) {
  const folder = data.folder(`job_${randomBytes(13).toString('hex')}`);
  const { repository } = folder;
  await repository.ensure();
  async function commit(contents) {
    const entries = [];
    for (const [path, text] of Object.entries(contents))
      entries.push({ path, mode: '100644', blob: await repository.storeText(text) });
    return repository.commitTree(await repository.overlay(null, entries), null, 'Sample');
  }
  const installer = new Installer({
    sandbox,
    folder,
    given,
    lane: 'verify',
    base: before ? await commit(before) : null,
    cache: data.cache('test'),
    credentials: {},
    hide: (text) => text,
    signal: new AbortController().signal,
  });
  const { result, howToRun } = await checkRunCommand(
    { installer, refusalFor: async () => refusal },
    await commit(files),
    [prd],
  );
  return { said: result && `${result.status}: ${result.note}`, output: result?.output, howToRun };
}
const said = async (files, options) => (await check(files, options)).said;

const scripts = (all, more) => ({ 'package.json': JSON.stringify({ scripts: all, ...more }) });
const serving = (handler, port = 3000) =>
  `require('http').createServer((request, reply) => { ${handler} }).listen(${port})`;
const API = 'reply.writeHead(404).end()';
const FILES = serving(`const path = 'dist' + request.url.replace(/\\/$/, '/index.html');
  require('fs').readFile(path, (error, body) => reply.writeHead(error ? 404 : 200, { 'content-type': 'text/html' }).end(body))`);
const hasBrowser = Boolean(findChromium(process.env.PATH));

describe.concurrent('a server', () => {
  it.for([
    [
      'is an API that starts slowly',
      `setTimeout(() => ${serving(API)}, 5000)`,
      /^passed: the server answers 404/,
    ],
    ['answers 500', serving('reply.writeHead(500).end()'), /^failed: the server answers 500/],
    ['dies of a request', serving('nope()'), /^failed/],
    [
      'speaks no HTTP',
      "require('net').createServer((c) => c.on('error', () => {}).pipe(c)).listen(7000)",
      /^passed: it accepts/,
    ],
  ])('that %s', async ([, source, expected]) => {
    expect(await said({ 'server.js': source })).toMatch(expected);
  });

  it.runIf(hasBrowser)('serves what the printed build makes, and fails without that build', async () => {
    const site = { 'server.js': FILES, 'src/index.html': '<p>Shop</p>' };
    expect(
      await check({ ...site, ...scripts({ build: 'cp -r src dist', start: 'node server.js' }) }),
    ).toMatchObject({
      said: 'passed: its page loads without errors',
      howToRun: ['npm run build', 'npm start'],
    });
    expect(
      await said({ ...site, ...scripts({ pretest: 'cp -r src dist', start: 'node server.js' }) }),
    ).toMatch(/^failed: .*does not serve src\/index.html/);
  });

  it.runIf(hasBrowser)('fails if its page misses a file', async () => {
    expect(await said({ 'server.js': FILES, 'dist/index.html': '<script src=gone.js></script>' })).toMatch(
      /^failed: its page.*gone.js/,
    );
  });

  it('is tried beside a part that never ends', async () => {
    const part = (name, source) => ({ [`${name}/package.json`]: '{}', [`${name}/server.js`]: source });
    expect(
      await said({ ...part('api', serving(API)), ...part('web', `nope(); ${serving(API, 3001)}`) }),
    ).toBe('failed: (cd ./web && node server.js): exit code 1');
  });

  it("does not take another program's port for its own", async () => {
    let requests = 0;
    const other = createServer((_, reply) => reply.end(String(++requests)));
    const port = await listenOnLoopback(other);
    const source = `console.log('http://localhost:${port}'); setTimeout(() => ${serving(API, port)}, 500)`;
    expect(await said({ 'server.js': source }, { sandbox: bare }).finally(() => other.close())).toMatch(
      /^not_checked: another program/,
    );
    expect(requests).toBe(0);
  });
});

describe.concurrent('a page', () => {
  it.for(['<p>Hi</p>', '<script type=module></script>'])(
    'is left to the check that opens it: %s',
    async (html) => {
      expect(await said({ 'index.html': html })).toBeNull();
    },
  );

  it.runIf(hasBrowser)('is opened as a file where the start command does that', async () => {
    const files = { 'site/a.html': '<script src=/site/a.js></script>', 'site/a.js': '' };
    expect(await said(files, { given: { start: 'xdg-open site/a.html' } })).toMatch(/^failed: its page/);
  });
});

describe.concurrent('a program', () => {
  const cli = (body) => ({
    'tool.py': `import sys\nif len(sys.argv) < 2: sys.exit('usage: tool.py WORD')\n${body}`,
  });
  const prd = 'Example: `python tool.py "my notes.txt"`';

  it('is printed with the first example that works', async () => {
    const files = {
      ...cli('print(int(sys.argv[1]))'),
      'README.md': '`python tool.py x` or `python tool.py 2`',
    };
    expect(await check(files)).toMatchObject({ said: 'passed: ', howToRun: ['python3 tool.py 2'] });
  });

  it.for([
    ['open(sys.argv[1])', /^passed: it prints how to use it/],
    ['nope()', /^failed: the PRD's example/],
  ])("is held to the PRD's example: %s", async ([body, expected]) => {
    expect(await said(cli(body), { prd })).toMatch(expected);
  });

  it.for([
    [{ 'main.py': 'input()' }, 'passed: it waits for input'],
    [{ 'cli.js': 'process.stdin.resume()' }, 'passed: it waits for input'],
    [{ 'main.py': 'import termios\ntermios.tcgetattr(0)' }, 'not_checked: it needs a terminal'],
    [scripts({ start: 'node gone.js' }), 'failed: exit code 1'],
  ])('%j', async ([files, expected]) => {
    expect(await said(files)).toBe(expected);
  });

  it.runIf(findExecutable('go', process.env.PATH))('is waited for while it compiles', async () => {
    const files = { 'go.mod': 'module a\ngo 1.18', 'main.go': 'package main\nfunc main() { panic("late") }' };
    expect(await check(files)).toMatchObject({
      said: 'failed: exit code 1',
      output: expect.stringContaining('panic: late'),
    });
  });

  it('finds installed programs only as a person would', async () => {
    const files = {
      ...scripts({ start: 'hello' }, { dependencies: { hello: 'file:examples/hello' } }),
      'examples/hello/package.json': '{ "name": "hello", "version": "1.0.0", "bin": "a.js" }',
      'examples/hello/a.js': '#!/usr/bin/env node',
    };
    expect(await said(files)).toBe('passed: ');
    expect(await said(files, { given: { start: 'hello' } })).toBe('failed: exit code 127');
  });

  it('is excused only if it failed on the starting commit too', async () => {
    const broken = { 'main.py': 'nope()' };
    expect(await said(broken, { before: { 'main.py': 'old()' } })).toMatch(/^failed_before/);
    expect(await said(broken, { before: { 'main.py': '' } })).toMatch(/^failed:/);
  });

  it('is not run if that is refused', async () => {
    expect(await said({ 'main.py': '' }, { refusal: 'denied' })).toBe('not_checked: denied');
  });
});
