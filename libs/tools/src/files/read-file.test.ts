import { truncateSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { testWorkspace } from './test-workspace.ts';

describe('read_file', () => {
  it('gives a range of lines and says where to go on', async () => {
    using workspace = testWorkspace({ 'a.txt': 'a\nb\nc\nd' });
    const read = async (range) =>
      (await workspace.call('read_file', { file_path: 'a.txt', ...range })).content;
    expect(await read({ offset: 0 })).toBe('a\nb\nc\nd');
    expect(await read({ offset: 2, limit: 2 })).toBe('b\nc\n[Lines 2-3 of 4. Go on with offset=4.]');
    expect(await read({ offset: 4 })).toBe('d\n[Lines 4-4 of 4.]');
    expect(await read({ offset: 5 })).toContain('only 4 lines');
  });

  it('yields a whole long file, overlong lines too, to a reader who follows its notes', async () => {
    const text = `${'short line\n'.repeat(3000)}x${'😀é'.repeat(30_000)}\n${'y'.repeat(32_000)}\n\nend\n`;
    using workspace = testWorkspace({ 'a.txt': text });
    let collected = '';
    for (let next = {}; next;) {
      const { content } = await workspace.call('read_file', { file_path: 'a.txt', ...next });
      expect(content.length).toBeLessThan(32_100);
      expect(content).not.toMatch(/\p{Surrogate}/u);
      const [, offset, column] = /offset=(\d+)(?:, column=(\d+))?\.\]$/.exec(content) ?? [];
      collected += content.slice(0, content.lastIndexOf('[') - (column ? 1 : 0));
      next = offset && { offset: Number(offset), column: Number(column ?? 1) };
    }
    expect(collected).toBe(text);
  });

  it.each([
    ['empty.txt', true, 'is empty'],
    ['logo.png', false, 'cannot be read as a PNG'],
    ['data.bin', false, 'binary file (5 bytes)'],
    ['huge.log', false, 'limit is 256 MB'],
    ['.', false, 'list_directory'],
    ['gone.txt', false, 'does not exist'],
  ])('says what %s is', async (file_path, ok, words) => {
    using workspace = testWorkspace({
      'empty.txt': '',
      'logo.png': 'PNG\0\0',
      'data.bin': 'BIN\0\0',
      'huge.log': 'a'.repeat(8000),
    });
    truncateSync(workspace.path('huge.log'), 300 * 2 ** 20);
    expect(await workspace.call('read_file', { file_path })).toEqual({
      ok,
      content: expect.stringContaining(words),
    });
  });
});
