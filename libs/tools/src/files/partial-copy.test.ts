import { clipText } from '@crewline/contracts';
import { describe, expect, it } from 'vitest';
import { testWorkspace } from './test-workspace.ts';

const file_path = 'a.txt';
const lines = Array.from({ length: 1100 }, (_, n) => `setting_${n} = ${'value '.repeat(10)}${n}\n`);
const long = lines.join('');
const withoutNote = (page) => page.replace(/\n\[Line.*\]$/, '\n');
const refusal = { ok: false, content: expect.stringMatching(/^Not written.*edit_file/) };

describe.for([
  ['the first page', long, {}],
  ['the first page of a CRLF file', long.replaceAll('\n', '\r\n'), {}],
  ['a page from the middle', long, { offset: 100 }],
  ['a range of lines', long, { limit: 100 }],
  ['the start of a long line', long.replaceAll('\n', ';'), {}],
])('writing back %s', ([, text, range]) => {
  it.for([
    ['with its note', (page) => page],
    ['without its note', withoutNote],
    ['changed', (page) => withoutNote(page).replace('value', 'other').replaceAll('\r', '')],
    ['with a line added', (page) => `${withoutNote(page)}added = 1\n`],
  ])('%s is refused', async ([, change]) => {
    using workspace = testWorkspace({ [file_path]: text });
    const content = change((await workspace.call('read_file', { file_path, ...range })).content);
    expect(await workspace.call('write_file', { file_path, content })).toEqual(refusal);
    expect(workspace.read(file_path)).toBe(text);
  });
});

it.for([long, 'same\n'.repeat(16_000)])('only all the pages together are written back (%#)', async (text) => {
  using workspace = testWorkspace({ [file_path]: text });
  const pages = [];
  for (let offset = 1; offset;) {
    const { content } = await workspace.call('read_file', { file_path, offset });
    pages.push(withoutNote(content));
    offset = Number(/offset=(\d+)/.exec(content)?.[1]);
  }
  for (const content of [...pages, pages[0] + pages[1]])
    expect(await workspace.call('write_file', { file_path, content })).toEqual(refusal);
  expect((await workspace.call('write_file', { file_path, content: pages.join('') })).ok).toBe(true);
});

it.for([
  clipText(long, 100),
  'a\n[Lines 1-1 of 2. Go on with offset=2.]',
  'a\n[12,345 characters left out. Read on with read_file(".crewline-output/0a.log", offset=9)]\nz',
  'a\n[Most of 9,000,000 bytes left out]\nz',
  'a\n[5,000 bytes were not kept]\nz',
])('a note of ours gets into no file (%#)', async (text) => {
  using workspace = testWorkspace({ [file_path]: 'old\n' });
  expect(await workspace.call('write_file', { file_path: 'new.txt', content: text })).toEqual(refusal);
  expect(await workspace.call('edit_file', { file_path, old_text: 'old', new_text: text })).toEqual(refusal);
});

it('the note about an empty file does not become its text', async () => {
  using workspace = testWorkspace({ [file_path]: '' });
  const { content } = await workspace.call('read_file', { file_path });
  expect((await workspace.call('write_file', { file_path, content })).ok).toBe(false);
});

it.for([
  ['new text', long, 'new\n'],
  ['nothing', long, ''],
  ['a few of its lines', long, lines.slice(0, 10).join('')],
  ['all but its end', long, lines.slice(0, -20).join('')],
  ['all but its middle', long, [...lines.slice(0, 70), ...lines.slice(-70)].join('')],
  [
    'a shorter wording of all after its first page',
    long,
    long.replace(/setting(?=_(15[7-9]|1[6-9]\d|[23]\d\d) )/g, 's'),
  ],
  [
    'itself with a new end',
    lines.slice(0, 170).join(''),
    lines.slice(0, 140).join('') + 'new line\n'.repeat(250),
  ],
  ['a note that it had', 'a\n[Lines 1-1 of 2.]\n', 'b\n[Lines 1-1 of 2.]\n'],
])('a file may be replaced by %s', async ([, text, content]) => {
  using workspace = testWorkspace({ [file_path]: text });
  expect((await workspace.call('write_file', { file_path, content })).ok).toBe(true);
});
