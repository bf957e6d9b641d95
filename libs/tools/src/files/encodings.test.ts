import { readFileSync, rmSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { testWorkspace } from './test-workspace.ts';

const file_path = 'a.txt';
const latin1 = (text) => Buffer.from(text, 'latin1');

describe.for([
  ['Windows-1252', latin1('port=1\nnome=São João\n')],
  ['Shift-JIS', latin1('port=1\n\x90\xbf\x8b\x81\x8f\x91\n')],
  ['UTF-8 with a stray byte far down', latin1(`port=1\n${'caf\xc3\xa9\n'.repeat(30_000)}\xe9\n`)],
  ['UTF-8 that ends in half a character', latin1('port=1\n\xc3')],
])('a file in %s', ([, bytes]) => {
  it('shows its ASCII, and says why the rest is not shown and how to change it', async () => {
    using workspace = testWorkspace({ [file_path]: bytes });
    const { content } = await workspace.call('read_file', { file_path });
    expect(content).toMatch(/encoding.*sed.*\nport=1\n.*\\x[\dA-F]{2}/);
    expect(content).not.toMatch(/\P{ASCII}/u);
    expect(content.length).toBeLessThan(32_500);
    expect((await workspace.call('grep_in_file', { file_path, search_term: 'port' })).content).toBe(
      '1:port=1',
    );
  });

  it('is neither edited nor replaced until it is removed', async () => {
    using workspace = testWorkspace({ [file_path]: bytes });
    const refusal = { ok: false, content: expect.stringMatching(/encoding.*command/) };
    expect(await workspace.call('edit_file', { file_path, old_text: '=1', new_text: '=2' })).toEqual(refusal);
    expect(await workspace.call('write_file', { file_path, content: 'port=2' })).toEqual(refusal);
    expect(readFileSync(workspace.path(file_path)).equals(bytes)).toBe(true);
    rmSync(workspace.path(file_path));
    expect((await workspace.call('write_file', { file_path, content: 'port=2' })).ok).toBe(true);
  });
});

it.for([
  ['a binary file', latin1('PNG\0\0')],
  ['UTF-16 without a BOM', Buffer.from('text', 'utf16le')],
  ['broken UTF-16', latin1('\xff\xfea\0\0\xd8')],
  ['UTF-32', latin1('\xff\xfe\0\0a\0\0\0')],
  ['a file over the limit', Buffer.alloc(11 * 2 ** 20, 'a')],
])('write_file does not replace %s', async ([, bytes]) => {
  using workspace = testWorkspace({ [file_path]: bytes });
  const result = await workspace.call('write_file', { file_path, content: 'new' });
  expect(result).toEqual({ ok: false, content: expect.stringContaining('remove it first') });
  expect(readFileSync(workspace.path(file_path)).equals(bytes)).toBe(true);
});

it('grep_in_file does not garble a line that it cannot read', async () => {
  using workspace = testWorkspace({ [file_path]: latin1('nome=São\n') });
  const { content } = await workspace.call('grep_in_file', { file_path: '.', search_term: 'nome' });
  expect(content).toMatch(/^a.txt:1:nome=S\\xE3o\n.*encoding/);
});

it.for([
  ['UTF-8 with a BOM', (text) => Buffer.from(`\uFEFF${text}`)],
  ['UTF-16LE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['UTF-16BE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
])('%s is read, searched, edited and rewritten, and stays what it is', async ([, encode]) => {
  using workspace = testWorkspace({ [file_path]: encode('São 😀\r\nn=1\r\n') });
  const bytes = () => readFileSync(workspace.path(file_path));
  expect((await workspace.call('read_file', { file_path })).content).toBe('São 😀\r\nn=1\r\n');
  const found = await workspace.call('grep_in_file', { file_path: '.', search_term: 'são' });
  expect(found.content).toBe('a.txt:1:São 😀');
  await workspace.call('edit_file', { file_path, old_text: 'n=1', new_text: 'n=2\nm=3' });
  expect(bytes()).toEqual(encode('São 😀\r\nn=2\r\nm=3\r\n'));
  expect((await workspace.call('write_file', { file_path, content: 'half \ud83d' })).ok).toBe(false);
  for (const content of ['請求書\n', '\uFEFF請求書\r\n']) {
    await workspace.call('write_file', { file_path, content });
    expect(bytes()).toEqual(encode('請求書\r\n'));
  }
});

describe('line endings', () => {
  it.for([
    ['a\r\nb\r\n', 'z\na\r\nb\nc', 'z\r\na\r\nb\r\nc'],
    ['a\rb\r', 'a\nc\n', 'a\rc\r'],
    ['a\r\nb\nc\r\nd\n', 'a\nB\nc\nd\n', 'a\r\nB\nc\r\nd\n'],
    ['a\r\n}\r\nb\n}\n', 'b\n}\n', 'b\n}\n'],
    ['a\nb\r\nc\nd\n', 'A\nx\nb\nc\nD\n', 'A\nx\nb\r\nc\nD\n'],
    ['a\nb\n', 'a\r\nb\r\n', 'a\r\nb\r\n'],
  ])('over %j, %j is written as %j, also when delivered twice', async ([before, content, after]) => {
    using workspace = testWorkspace({ [file_path]: before });
    for (let delivery = 0; delivery < 2; delivery++) {
      await workspace.call('write_file', { file_path, content });
      expect(workspace.read(file_path)).toBe(after);
    }
  });

  it('a model that meant to change them is told how', async () => {
    using workspace = testWorkspace({ [file_path]: 'a\r\n' });
    expect((await workspace.call('write_file', { file_path, content: 'a\n' })).content).toMatch(
      /keeps its line endings.*remove it first/,
    );
  });

  it('an edit keeps those that are a bare CR', async () => {
    using workspace = testWorkspace({ [file_path]: 'a\rb\rc\r' });
    await workspace.call('edit_file', { file_path, old_text: 'a\nb', new_text: 'a\nx\nb' });
    expect(workspace.read(file_path)).toBe('a\rx\rb\rc\r');
  });
});
