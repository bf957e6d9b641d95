import { chmodSync, closeSync, existsSync, openSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { spawnSync } from 'node:child_process';
import { describe, expect, it, vi } from 'vitest';
import { testWorkspace } from './test-workspace.ts';

vi.mock('@crewline/sandbox', async (importOriginal) => {
  const sandbox = await importOriginal();
  const limits = { ...sandbox.defaultLimits, folderFiles: 4 };
  return { ...sandbox, workspaceExcess: (folder) => sandbox.workspaceExcess(folder, limits) };
});

describe('writing', () => {
  it('adds nothing to a workspace that is over its limits, but changes what is there', async () => {
    using workspace = testWorkspace({ a: '', b: '', c: '', d: '', e: '' });
    const refusal = { ok: false, content: expect.stringContaining('the limit is') };
    expect(await workspace.call('write_file', { file_path: 'f', content: '' })).toEqual(refusal);
    expect(await workspace.call('create_directory', { directory_path: 'g' })).toEqual(refusal);
    expect((await workspace.call('write_file', { file_path: 'a', content: 'new' })).ok).toBe(true);
  });

  it('creates missing folders, and leaves nothing else', async () => {
    using workspace = testWorkspace();
    expect(await workspace.call('write_file', { file_path: 'a/b/ü.txt', content: '1\r\n2\n' })).toEqual({
      ok: true,
      content: 'Wrote a/b/ü.txt (2 lines).',
    });
    expect(workspace.read('a/b/ü.txt')).toBe('1\r\n2\n');
    expect(readdirSync(workspace.path('a/b'))).toEqual(['ü.txt']);
  });

  it('replaces a file in one move, and keeps its mode, BOM and line endings', async () => {
    using workspace = testWorkspace({ 'run.sh': '\uFEFFone\r\n' });
    chmodSync(workspace.path('run.sh'), 0o750);
    const reader = openSync(workspace.path('run.sh'));
    await workspace.call('edit_file', { file_path: 'run.sh', old_text: 'one', new_text: 'one\ntwo' });
    expect(workspace.read('run.sh')).toBe('\uFEFFone\r\ntwo\r\n');
    expect(statSync(workspace.path('run.sh')).mode & 0o777).toBe(0o750);
    expect(readFileSync(reader, 'utf8')).toBe('\uFEFFone\r\n');
    closeSync(reader);
  });

  it('creates a folder, twice if asked', async () => {
    using workspace = testWorkspace();
    expect((await workspace.call('create_directory', { directory_path: 'a/b/' })).ok).toBe(true);
    expect((await workspace.call('create_directory', { directory_path: 'a/b' })).ok).toBe(true);
    expect(readdirSync(workspace.path('a/b'))).toEqual([]);
  });

  it.each([
    ['write_file', { file_path: 'src', content: '' }, 'names a folder'],
    ['write_file', { file_path: 'new/', content: '' }, 'names a folder'],
    ['write_file', { file_path: 'big', content: 'é'.repeat(6_000_000) }, 'limit is 10 MB'],
    ['edit_file', { file_path: 'gone', old_text: 'a', new_text: 'b' }, 'does not exist'],
    ['edit_file', { file_path: 'src/latin1.txt', old_text: 'caf', new_text: 'b' }, 'UTF-8 encoding'],
    ['create_directory', { directory_path: 'src/latin1.txt' }, 'is a file'],
  ])('%s refuses case %#', async (tool, input, reason) => {
    using workspace = testWorkspace({ 'src/latin1.txt': Buffer.from('café', 'latin1') });
    expect(await workspace.call(tool, input)).toEqual({
      ok: false,
      content: expect.stringContaining(reason),
    });
    expect(readdirSync(workspace.path('.'))).toEqual(['src']);
  });
});

describe('a comment that stands in for code', () => {
  const original = 'first()\nsecond()\nthird()\n';

  it.each([
    '// ... rest of the code unchanged',
    '// rest unchanged',
    '# ... existing code ...',
    '  /* Rest of the file */',
    '<!-- other sections remain the same -->',
    '{/* existing markup here */}',
    'function f() { /* unchanged */ }',
    '// ...',
    '... rest of file ...',
  ])('is refused: %s', async (comment) => {
    using workspace = testWorkspace({ 'a.txt': original });
    const text = `first()\n${comment}\n`;
    for (const result of [
      await workspace.call('write_file', { file_path: 'a.txt', content: text }),
      await workspace.call('edit_file', { file_path: 'a.txt', old_text: original, new_text: text }),
    ]) {
      expect(result).toEqual({ ok: false, content: expect.stringContaining('would be lost') });
    }
    expect(workspace.read('a.txt')).toBe(original);
  });

  it.each([
    `${original}// ... rest unchanged\n`,
    '// Return the input unchanged\n',
    '# Remove existing listeners first\n',
    'const { a, ...rest } = b; // the rest goes to the child\n',
    'class A:\n    ...\n',
    '// Loading...\n',
  ])('is not seen in %j', async (content) => {
    using workspace = testWorkspace({ 'a.txt': original });
    expect((await workspace.call('write_file', { file_path: 'a.txt', content })).ok).toBe(true);
  });
});

describe('the syntax check', () => {
  const hasPython = spawnSync('python3', ['--version']).status === 0;

  it.for([
    ['package.json', '{\n  "a": 1,\n}', 'line 3'],
    ['data.json', '// note\n{}', 'Unexpected token'],
    ['tsconfig.json', '{\n// note\n"a": 1 "b": 2}', 'line 3'],
    ['a.ipynb', '{\n"source": ["say "hi""]}', 'line 2'],
    ['site.webmanifest', '{\n"a" 1}', 'line 2'],
    ['php/composer.lock', '{\n"a" 1}', 'line 2'],
    ['.babelrc', '// note\n{"a" 1}', 'line 2'],
    ['a.jsonl', '{}\n\n{"a" 1}\n', 'line 3'],
    ['large.ipynb', `["${'a'.repeat(2 ** 21)}"\n1]`, 'line 2'],
    ['a.js', 'let a;\nlet a;', 'line 2'],
    ['a.js', 'import a from "a";\nfunction f( {', 'line 2'],
    ['a.cjs', 'import a from "a";', 'line 1'],
    ['a.py', 'x = 1\ndef f(:\n', 'line 2'],
  ])('keeps a broken %s and reports it', async ([file_path, content, where], { skip }) => {
    skip(file_path.endsWith('.py') && !hasPython, 'python3 is not installed');
    using workspace = testWorkspace();
    const result = await workspace.call('write_file', { file_path, content });
    expect(result).toEqual({ ok: false, content: expect.stringContaining(where) });
    expect(workspace.read(file_path)).toBe(content);
  });

  it.each([
    ['tsconfig.app.json', '\uFEFF{ /* note */ "a": ["//", 1,], }'],
    ['.vscode/settings.json', '// note\n{}'],
    ['a.jsonl', '{}\r\n[]\r\n'],
    ['module.js', 'import a from "./a.json" with { type: "json" };\nawait a;'],
    ['script.js', '#!/usr/bin/env node\nwith (Math) x = 010;\nreturn;'],
    ['view.js', 'export default () => <><p a={1}>it’s</p></>;'],
    ['deep.js', `${'['.repeat(50_000)}${']'.repeat(50_000)}`],
    ['a.py', 'print("é" is 1, "\\d")\n'],
  ])('passes %s', async (file_path, content) => {
    using workspace = testWorkspace();
    expect(await workspace.call('write_file', { file_path, content })).toMatchObject({ ok: true });
  });

  it('follows an edit too', async () => {
    using workspace = testWorkspace({ 'a.js': 'f(1);\n' });
    const result = await workspace.call('edit_file', { file_path: 'a.js', old_text: '1)', new_text: '1' });
    expect(result).toEqual({ ok: false, content: expect.stringMatching(/^Edited.*syntax error/) });
  });

  it('runs nothing', async () => {
    using workspace = testWorkspace();
    const mark = JSON.stringify(workspace.path('ran'));
    for (const [file_path, content] of [
      ['json.py', `open(${mark}, "w")\n`],
      ['a.js', `require("fs").writeFileSync(${mark}, "")`],
    ]) {
      expect(await workspace.call('write_file', { file_path, content })).toMatchObject({ ok: true });
    }
    expect(existsSync(workspace.path('ran'))).toBe(false);
  });
});
