import { temporaryFolder } from '@crewline/testing';
import { mkdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { searchKnowledge } from './search-knowledge.ts';

function library(files) {
  const folder = temporaryFolder();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  const search = async (query) => (await searchKnowledge.run({ query }, { knowledgeFolder: folder })).content;
  return { folder, search };
}

const HANDBOOK = `# Handbook

## Leave

Staff get 25 days of leave.

\`\`\`sh
# book it
leave --book
\`\`\`

## Expenses

Refunds for travel take ten days.
`;

test('the best passage comes first, with its file, lines and headings', async () => {
  const { search } = library({ 'hr/handbook.md': HANDBOOK, 'travel.txt': 'Travel by train.' });
  const [first, second] = (await search('how long does a travel refund take?')).split(/\n\n(?=\[)/);
  expect(first).toBe(
    '[1] hr/handbook.md, lines 12-14 (Handbook > Expenses)\n## Expenses\n\nRefunds for travel take ten days.',
  );
  expect(second).toBe('[2] travel.txt, line 1\nTravel by train.');
  expect(await search('book')).toContain('[1] hr/handbook.md, lines 3-10 (Handbook > Leave)');
  expect(await search('expnses')).toContain('Refunds');
  expect(await search('zebra')).toBe('Nothing matches in 2 documents. Try other words.');
});

test('text is found in any script, however it was saved', async () => {
  const { search } = library({
    'zh.md': '员工每年有二十五天的带薪年假。办公室不许带猫。',
    'ja.md': Buffer.from('\ufeff経費の精算にはパスワードが必要です。\r\n', 'utf16le'),
    'ko.md': '서울에서 회의를 합니다.',
    'th.md': 'พนักงานมีวันหยุดประจำปี',
    'ru.md': '\ufeffОтпуск длится месяц.',
    'fr.txt': Buffer.from('Le café est offert à tous les employés du bureau.\r\n'),
  });
  const asked = {
    年假有几天: 'zh',
    猫: 'zh',
    ﾊﾟｽﾜｰﾄﾞ: 'ja',
    서울: 'ko',
    วันหยุด: 'th',
    ОТПУСК: 'ru',
    cafe: 'fr',
  };
  for (const [query, file] of Object.entries(asked)) expect(await search(query)).toContain(`[1] ${file}.`);
});

test('a search sees files that were changed, added and removed', async () => {
  const { folder, search } = library({ 'a.md': 'The door code is 1111.', 'b.md': 'The old door is shut.' });
  // Two writes within one tick of the file system's clock get the same time.
  utimesSync(join(folder, 'a.md'), 1, 1);
  expect(await search('door')).toMatch(/1111/);
  writeFileSync(join(folder, 'a.md'), 'The door code is 2222.');
  writeFileSync(join(folder, 'c.md'), 'A new door.');
  rmSync(join(folder, 'b.md'));
  for (const found of await Promise.all([search('door'), search('door')])) {
    expect(found.match(/\w\.md|\d{4}/g).toSorted()).toEqual(['2222', 'a.md', 'c.md']);
  }
});

test('a document of one long line gives short passages', async () => {
  const filler = 'Nothing happens here. '.repeat(2_000);
  const found = await library({ 'long.txt': `${filler}The walrus sleeps. ${filler}` }).search('walrus');
  expect(found).toContain('The walrus sleeps.');
  expect(found.length).toBeLessThan(1_100);
});

test('hidden files and links that lead out stay unread, and files that cannot be searched are named', async () => {
  const outside = library({ 'private.txt': 'walrus' });
  const { folder, search } = library({
    '.env': 'walrus',
    'big.txt': 'walrus '.repeat(800_000),
    'scan.pdf': '%PDF-1.4 walrus',
  });
  symlinkSync(join(outside.folder, 'private.txt'), join(folder, 'link.txt'));
  expect(await search('walrus')).toBe(
    'Nothing matches in 0 documents. Try other words.\n\n' +
      'Not searched: big.txt (over 5 MB), scan.pdf (not text in UTF-8 or UTF-16).',
  );
});

test('what cannot be searched at all is refused with the reason', async () => {
  const text = 'word '.repeat(1_000_000);
  const { folder, search } = library({ a: text, b: text, c: text, d: text, e: text });
  expect(await search('word')).toMatch(/limit of 20 MB/);
  expect(await search('?')).toMatch(/no words/);
  expect(await search('a'.repeat(501))).toMatch(/limit of 500/);
  const inFolder = (knowledgeFolder) => searchKnowledge.run({ query: 'word' }, { knowledgeFolder });
  expect(await inFolder(null)).toEqual({ ok: false, content: expect.stringMatching(/no documents/) });
  expect(await inFolder(join(folder, 'gone'))).toEqual({
    ok: false,
    content: expect.stringMatching(/ENOENT/),
  });
});
