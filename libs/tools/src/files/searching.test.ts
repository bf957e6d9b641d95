import { describe, expect, it } from 'vitest';
import { testWorkspace } from './test-workspace.ts';

const project = {
  '../.gitignore': '*.js\n',
  '.gitignore': 'dist/\n*.log\n',
  '.git/HEAD': 'total',
  '.github/ci.yml': 'run: test\n',
  'index.js': 'add(a, b);\r\nconst Total = 1;\r\n',
  'src/cart.js': 'let total = items[0];\n// --flag\n',
  'src/debug.log': 'total',
  'src/logo.png': '\0total',
  'dist/out.js': 'total',
  'node_modules/x/index.js': 'total',
};

const manyFiles = Object.fromEntries(Array.from({ length: 320 }, (_, n) => [`f${n}.txt`, 'hit\n']));

describe('list_directory', () => {
  it('shows folders first, sizes, and no .git', async () => {
    using workspace = testWorkspace({ 'a.txt': 'abc', 'z/b.txt': '', '.git': '' });
    expect((await workspace.call('list_directory', {})).content).toBe('z/\na.txt (3 bytes)');
  });
});

describe('search_files', () => {
  it.each([
    [{ pattern: '*.js' }, 'index.js\nsrc/cart.js'],
    [{ pattern: '**/*.{yml,log}' }, '.github/ci.yml'],
    [{ pattern: 'src/*.js' }, 'src/cart.js'],
    [{ pattern: './*.js' }, 'index.js'],
    [{ pattern: './*.js', directory: 'src' }, 'src/cart.js'],
    [{ pattern: '/workspace/src/*.js' }, 'src/cart.js'],
    [{ pattern: 'CART' }, 'src/cart.js'],
    [{ pattern: '*', directory: 'src' }, 'src/cart.js\nsrc/logo.png'],
    [{ pattern: '*', directory: 'node_modules/x' }, 'node_modules/x/index.js'],
    [{ pattern: '*.js', directory: 'dist' }, 'dist/out.js'],
    [{ pattern: '*.py' }, expect.stringContaining('No file')],
  ])('answers %j', async (input, content) => {
    using workspace = testWorkspace(project);
    expect(await workspace.call('search_files', input)).toEqual({ ok: true, content });
  });

  it.each(['*.{js', '', '../*', '/src/*', 'a\0'])('refuses the pattern %j', async (pattern) => {
    using workspace = testWorkspace(project);
    expect((await workspace.call('search_files', { pattern })).ok).toBe(false);
  });
});

describe('grep_in_file', () => {
  it.each([
    ['.', 'total', 'index.js:2:const Total = 1;\nsrc/cart.js:1:let total = items[0];'],
    ['.', 'Total', 'index.js:2:const Total = 1;'],
    ['src', 'total', 'src/cart.js:1:let total = items[0];'],
    ['src/debug.log', 'total', '1:total'],
    ['index.js', '\\d;$', '2:const Total = 1;'],
    ['index.js', 'add(a, b)', '1:add(a, b);'],
    ['index.js', 'add(', '1:add(a, b);'],
    ['src', '--flag', 'src/cart.js:2:// --flag'],
    ['.', 'absent', expect.stringContaining('No line')],
  ])('in %s finds %s', async (file_path, search_term, content) => {
    using workspace = testWorkspace(project);
    expect(await workspace.call('grep_in_file', { file_path, search_term })).toEqual({ ok: true, content });
  });

  it.each([
    ['sub(', 'unclosed group'],
    ['(?<=a)b', 'look-around'],
    ['((a{1000}){1000}){1000}', 'too large'],
    ['a\nb', 'one line'],
    ['a'.repeat(1001), '1000 characters'],
  ])('explains bad pattern %#', async (search_term, reason) => {
    using workspace = testWorkspace(project);
    const result = await workspace.call('grep_in_file', { file_path: '.', search_term });
    expect(result).toEqual({ ok: false, content: expect.stringContaining(reason) });
  });

  it('answers a pattern that would hang a backtracking engine, and clips a long line', async () => {
    using workspace = testWorkspace({ 'a.txt': `${'a'.repeat(100_000)}!\n` });
    const grep = async (search_term) =>
      (await workspace.call('grep_in_file', { file_path: '.', search_term })).content;
    expect(await grep('^(a+)+$')).toContain('No line');
    expect(await grep('a!')).toMatch(/^a.txt:1:\.{3}a{101}! \[.*column=100000/);
  });
});

describe('a name that looks like a glob', () => {
  const names = ['app/[id]/page.tsx', 'app/i/page.tsx', 'app/(shop)/[[...slug]]/a.ts', 'app/[...all]/b.ts'];
  names.push('pages/[id].tsx', 'pages/d.tsx', '{a}/c.md', 'a/c.md', 'odd[.txt', 'dist/out.js');
  const files = { ...Object.fromEntries(names.map((name) => [name, ''])), '.gitignore': 'dist\n' };

  it.each([
    ['app/[id]/page.tsx', 'app/[id]/page.tsx'],
    ['./app/[id]/*.{ts,tsx}', 'app/[id]/page.tsx'],
    ['/workspace/app/[id]/', 'app/[id]/page.tsx'],
    ['app/[id]', 'app/[id]/page.tsx'],
    ['app/(shop)/[[...slug]]/*', 'app/(shop)/[[...slug]]/a.ts'],
    ['**/[...all]/b.ts', 'app/[...all]/b.ts'],
    ['[id].tsx', 'pages/[id].tsx'],
    ['[id].*', 'pages/[id].tsx'],
    ['{a}/c.md', '{a}/c.md'],
    ['odd[.txt', 'odd[.txt'],
    ['dist/out.js', 'dist/out.js'],
    ['pages/[a-d].tsx', 'pages/d.tsx'],
  ])('%s finds %s', async (pattern, content) => {
    using workspace = testWorkspace(files);
    expect(await workspace.call('search_files', { pattern })).toEqual({ ok: true, content });
  });
});

it('a search of a subfolder honours the ignore files in between', async () => {
  using workspace = testWorkspace({
    '.gitignore': '*.log\n',
    'web/.gitignore': '/src/made.js\n!kept.log\n',
    ...Object.fromEntries(['made.js', 'kept.log', 'other.log'].map((name) => [`web/src/${name}`, 'hit'])),
  });
  const named = await workspace.call('search_files', { directory: 'web/src', pattern: '*' });
  expect(named.content).toBe('web/src/kept.log');
  const found = await workspace.call('grep_in_file', { file_path: 'web/src', search_term: 'hit' });
  expect(found.content).toBe('web/src/kept.log:1:hit');
});

it.each([
  ['ASCII', `${'x'.repeat(144_000)}needle${'y'.repeat(500)}`],
  ['wide characters', `\uFEFF${'é😀'.repeat(40_000)}needle`],
  ['UTF-16', Buffer.from(`\uFEFF${'é😀'.repeat(40_000)}needle`, 'utf16le')],
  ['bytes that are not text', Buffer.from(`${'éa'.repeat(40_000)}needle`, 'latin1')],
])('a match deep in a line of %s is shown, with a column for read_file', async (_kind, text) => {
  using workspace = testWorkspace({ a: text });
  const { content } = await workspace.call('grep_in_file', { file_path: 'a', search_term: 'ne+dle' });
  expect(content).toContain('needle');
  expect(content).not.toMatch(/\p{Surrogate}/u);
  const column = Number(/column=(\d+)/.exec(content)[1]);
  expect((await workspace.call('read_file', { file_path: 'a', column })).content).toMatch(/^needle/m);
});

it('a long answer is cut, and says how to narrow it', async () => {
  using workspace = testWorkspace(manyFiles);
  expect((await workspace.call('list_directory', {})).content).toContain('[20 more left out.');
  expect((await workspace.call('search_files', { pattern: '*' })).content).toContain('[20 more left out.');
  const lines = (await workspace.call('grep_in_file', { file_path: '.', search_term: 'hit' })).content.split(
    '\n',
  );
  expect(lines).toHaveLength(101);
  expect(lines.at(-1)).toContain('Narrow');
});
