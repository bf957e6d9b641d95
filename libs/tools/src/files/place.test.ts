import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, lstatSync, readdirSync, symlinkSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { testWorkspace } from './test-workspace.ts';

const everyCall = (path) => [
  ['read_file', { file_path: path }],
  ['grep_in_file', { file_path: path, search_term: 'SECRET' }],
  ['list_directory', { directory_path: path }],
  ['search_files', { directory: path, pattern: '*' }],
  ['edit_file', { file_path: path, old_text: 'TOP', new_text: 'LOW' }],
  ['write_file', { file_path: path, content: 'written\n' }],
  ['create_directory', { directory_path: path }],
];

function linkedWorkspace() {
  const workspace = testWorkspace({ 'src/a.txt': 'inside\n', '.git/config': 'TOP SECRET\n' });
  const links = {
    up: '..',
    out: '../outside',
    absolute: `${workspace.base}/outside`,
    leak: '../outside/secret.txt',
    dangling: '../outside/new.txt',
    git: '.git',
    loop: 'loop',
    alias: 'src',
    'src/home': '/workspace',
    'shortcut.txt': 'src/a.txt',
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, workspace.path(name));
  return workspace;
}

function expectOutsideUntouched(workspace) {
  expect(readdirSync(workspace.base).toSorted()).toEqual(['outside', 'work']);
  expect(readdirSync(workspace.path('../outside'))).toEqual(['secret.txt']);
  expect(workspace.read('../outside/secret.txt')).toBe('TOP SECRET\n');
}

describe('paths', () => {
  it.each([
    ['../outside/secret.txt', 'outside the workspace'],
    ['new/../../outside/new.txt', 'outside the workspace'],
    ['/src/a.txt', 'outside the workspace'],
    ['/workspace2/a.txt', 'outside the workspace'],
    ['/workspace/../outside', 'outside the workspace'],
    ['~/a.txt', 'outside the workspace'],
    ['C:\\a.txt', 'outside the workspace'],
    ['leak', 'outside the workspace'],
    ['dangling', 'outside the workspace'],
    ['absolute/secret.txt', 'outside the workspace'],
    ['.git/config', '.git'],
    ['src/.GIT/hooks/x', '.git'],
    ['git/config', '.git'],
    ['loop', 'loop of links'],
    ['a\0b', 'NUL'],
    [`new/${'é'.repeat(128)}`, '255 bytes'],
    ['a/'.repeat(600), '1024 bytes'],
    ['src/a.txt/b', 'is a file'],
  ])('every tool refuses bad path %#, and creates nothing', async (path, reason) => {
    using workspace = linkedWorkspace();
    const before = readdirSync(workspace.path('.'));
    for (const [name, input] of everyCall(path)) {
      expect(await workspace.call(name, input)).toEqual({
        ok: false,
        content: expect.stringContaining(reason),
      });
    }
    expect(readdirSync(workspace.path('.'))).toEqual(before);
    expectOutsideUntouched(workspace);
  });

  it.each([
    '/workspace/src/a.txt',
    './src//a.txt',
    'src/../src/a.txt',
    'alias/a.txt',
    'src/home/shortcut.txt',
  ])('reads %s, which stays inside', async (file_path) => {
    using workspace = linkedWorkspace();
    expect(await workspace.call('read_file', { file_path })).toEqual({ ok: true, content: 'inside\n' });
  });

  it('writes through a link that stays inside, and keeps the link', async () => {
    using workspace = linkedWorkspace();
    await workspace.call('write_file', { file_path: 'shortcut.txt', content: 'new\n' });
    expect(workspace.read('src/a.txt')).toBe('new\n');
    expect(lstatSync(workspace.path('shortcut.txt')).isSymbolicLink()).toBe(true);
  });

  it('refuses a pipe without waiting on it', async () => {
    using workspace = testWorkspace();
    execFileSync('mkfifo', [workspace.path('pipe')]);
    for (const [name, input] of everyCall('pipe')) expect((await workspace.call(name, input)).ok).toBe(false);
    expect((await workspace.call('grep_in_file', { file_path: '.', search_term: 'x' })).ok).toBe(true);
  });

  it('lets no path reach outside, throw, or show a host path', async () => {
    const name = fc.constantFrom(
      ...'.. . src a.txt up out absolute leak dangling git loop alias home outside work secret.txt new .git config workspace .crewline-output'.split(
        ' ',
      ),
      '',
    );
    const part = fc.oneof({ arbitrary: name, weight: 9 }, fc.string({ unit: 'binary', maxLength: 4 }));
    await fc.assert(
      fc.asyncProperty(fc.array(part, { maxLength: 5 }), async (parts) => {
        using workspace = linkedWorkspace();
        for (const [tool, input] of everyCall(parts.join('/'))) {
          const { content } = await workspace.call(tool, input);
          expect(content).not.toMatch(/TOP SECRET|crewline-files-|\/proc\//);
        }
        expectOutsideUntouched(workspace);
        expect(workspace.read('.git/config')).toBe('TOP SECRET\n');
      }),
      { seed: 1, numRuns: 150 },
    );
  });

  it.runIf(process.platform === 'linux')(
    'stays inside while a folder and a link keep changing places',
    async () => {
      using workspace = testWorkspace({ 'folder/secret.txt': 'harmless SECRET\n' });
      symlinkSync('../outside', workspace.path('link'));
      const swap = `const fs = require('fs'); console.log('ready');
      for (;;) for (const name of ['folder', 'link']) {
        try { fs.renameSync(name, 'swapped'); fs.renameSync('swapped', name); }
        catch { try { fs.rmSync('swapped', { recursive: true }); } catch {} }
      }`;
      const swapper = spawn(process.execPath, ['-e', swap], { cwd: workspace.path('.') });
      try {
        await once(swapper.stdout, 'data');
        for (let round = 0; round < 300; round++) {
          const results = await Promise.all([
            workspace.call('read_file', { file_path: 'swapped/secret.txt' }),
            workspace.call('edit_file', {
              file_path: 'swapped/secret.txt',
              old_text: 'SECRET',
              new_text: 'SECRET!',
            }),
            round % 10 === 0 && workspace.call('grep_in_file', { file_path: '.', search_term: 'SECRET' }),
          ]);
          expect(JSON.stringify(results)).not.toContain('TOP');
        }
      } finally {
        swapper.kill();
        await once(swapper, 'exit');
      }
      expectOutsideUntouched(workspace);
    },
  );

  it.runIf(process.getuid() === 0)("gives what root creates to the workspace's owner", async () => {
    using workspace = testWorkspace();
    chownSync(workspace.path('.'), 4321, 4322);
    await workspace.call('write_file', { file_path: 'a/b/c.txt', content: 'one' });
    await workspace.call('edit_file', { file_path: 'a/b/c.txt', old_text: 'one', new_text: 'two' });
    await workspace.call('create_directory', { directory_path: 'd/e' });
    for (const path of ['a', 'a/b', 'a/b/c.txt', 'd', 'd/e']) {
      expect(lstatSync(workspace.path(path))).toMatchObject({ uid: 4321, gid: 4322 });
    }
  });

  it('reads and searches kept command output, and never writes there', async () => {
    using workspace = testWorkspace();
    const file_path = '.crewline-output/1.txt';
    expect((await workspace.call('read_file', { file_path })).ok).toBe(false);
    workspace.put('../output/1.txt', 'passed\nfailed\n');
    expect((await workspace.call('read_file', { file_path })).content).toBe('passed\nfailed\n');
    expect((await workspace.call('grep_in_file', { file_path, search_term: 'fail' })).content).toBe(
      '2:failed',
    );
    expect(
      (await workspace.call('grep_in_file', { file_path: '.crewline-output', search_term: 'fail' })).content,
    ).toBe(`${file_path}:2:failed`);
    expect((await workspace.call('write_file', { file_path, content: '' })).content).toContain('read-only');
    expect(
      (await workspace.call('read_file', { file_path: '.crewline-output/../outside/secret.txt' })).ok,
    ).toBe(false);
  });
});
