import { SecretMask } from '@crewline/secrets';
import { removeTrees } from './disk.ts';
import { JobFolder } from './job-folder.ts';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { describeProject } from './project-overview.ts';

const folder = mkdtempSync(join(tmpdir(), 'crewline-overview-'));
const { repository } = new JobFolder(folder, `job_${'0'.repeat(26)}`);
afterAll(() => removeTrees(folder));

/** Content that begins with -> is a link's target. */
async function describe(files, idea = 'Fix it') {
  await repository.ensure();
  const entries = [];
  for (const [path, content] of Object.entries(files)) {
    const isLink = String(content).startsWith('->');
    const blob = await repository.storeText(isLink ? content.slice(2) : content);
    entries.push({ path, mode: isLink ? '120000' : '100644', blob });
  }
  return describeProject(repository, await repository.overlay(null, entries), idea, new SecretMask([], ''));
}

const overviewOf = async (files, idea) => (await describe(files, idea)).overview;

const files = {
  'README.md': 'Read me.',
  'api/spec.yaml': 'paths: {}',
  'main.py': 'print(1)',
  '.env': 'KEY=secret',
};

test('a small project is quoted whole, apart from its hidden files', async () => {
  const overview = await overviewOf(files, 'Fix it');
  expect(overview).toMatch(/Read me[^]*paths: \{\}[^]*print\(1\)/);
  expect(overview).not.toContain('secret');
});

test('of a larger one only the README and what the idea names are quoted, within a bound', async () => {
  const large = { ...files, 'data.csv': '1,2\n'.repeat(10_000) };
  const overview = await overviewOf(large, 'Serve `spec.yaml`.');
  expect(overview).toMatch(/paths: \{\}[^]*Read me/);
  expect(overview).not.toMatch(/print|1,2/);
  expect((await overviewOf(large, 'Sum data.csv')).length).toBeLessThan(6_500);
});

test('the map ranks files by their use and by the idea, and the README comes without its badges', async () => {
  const caller = (n) => [
    `src/page${n}.py`,
    `from money import round_price\ndef show_page${n}(): round_price()\n`,
  ];
  const project = {
    ...Object.fromEntries(Array.from({ length: 20 }, (_, n) => caller(n))),
    'README.md':
      '# Shop\n[![Build](https://ci.example/badge.svg)](https://ci.example)\n\nIt sells [tea](tea.md).',
    'src/money.py': 'def unused_helper(): pass\ndef round_price(): pass\n',
    'src/post.py': 'def weigh(): pass\ndef print_shipping_label(): pass\n',
    'vendor/other.py': 'def foreign_code(): pass\n',
  };
  const mapFor = async (idea) => (await overviewOf(project, idea)).split('There may be more of both:\n');
  const [before, map] = await mapFor('Fix it');
  expect(before).toContain('# Shop\n\nIt sells tea.');
  expect(map).toMatch(/^src\/money.py: round_price, unused_helper\nsrc\/page/);
  expect(map).not.toContain('foreign_code');
  expect((await mapFor('Shipping labels are blank'))[1]).toMatch(
    /^src\/post.py: print_shipping_label, weigh\n/,
  );
});

test('the overview of 5,000 files stays small, and leads with the file that the idea names', async () => {
  await repository.ensure();
  const blob = await repository.storeText('export function doWork() {}\n'.repeat(300));
  const entries = Array.from({ length: 5_000 }, (_, n) => ({
    path: `src/p${n % 50}/f${n}.ts`,
    mode: '100644',
    blob,
  }));
  const tree = await repository.overlay(null, entries);
  const { overview } = await describeProject(repository, tree, 'See src/p7/f4007.ts', new SecretMask([], ''));
  expect(overview).toContain('both:\nsrc/p7/f4007.ts: doWork\n');
  expect(overview.length).toBeLessThan(9_000);
});

test('only real lock files are passed over', async () => {
  const overview = await overviewOf({
    'clock.js': 'tick()',
    'src/block.py': 'stack()',
    'yarn.lock': 'pinned',
    'package-lock.json': 'pinned',
  });
  expect(overview).toMatch(/tick\(\)[^]*stack\(\)/);
  expect(overview).not.toContain('pinned');
});

test('a file in another encoding is not quoted garbled', async () => {
  expect(await overviewOf({ 'a.properties': Buffer.from('nome=São João', 'latin1') })).not.toContain('nome');
});

const filler = { 'data.csv': '1,2\n'.repeat(10_000) };
const long = (kilobytes) => 'Keep to the style.\n'.repeat(kilobytes * 27);

test.each([
  ['9 KB long', { 'AGENTS.md': `${long(9)}Use tabs.\n${long(9)}` }],
  ['in UTF-16', { 'AGENTS.md': Buffer.from('\ufeffUse tabs.\r\n', 'utf16le') }],
  [
    'taken in with @',
    { 'AGENTS.md': 'See @CLAUDE.md.', 'CLAUDE.md': '@docs/a.md', 'docs/a.md': 'Use tabs. @../AGENTS.md' },
  ],
  ['linked in Markdown', { 'AGENTS.md': 'Read [this](CLAUDE.md)', 'CLAUDE.md': 'Use tabs.' }],
  ['behind a link', { 'AGENTS.md': '->docs/rules.txt', 'docs/rules.txt': 'Use tabs.' }],
  ['only in CLAUDE.md', { 'CLAUDE.md': 'Use tabs.' }],
  ['nested', { 'AGENTS.md': 'Be brief.', 'packages/web/AGENTS.md': 'Use tabs.' }],
])("a project's instructions reach the agents when they are %s", async (_, instructions) => {
  const { overview, warnings } = await describe({ ...filler, ...instructions });
  expect(overview.split('Use tabs.')).toHaveLength(2);
  expect(warnings).toEqual([]);
});

test('instructions that cannot be handed over are named to the user', async () => {
  const { overview, warnings } = await describe({
    'AGENTS.md': long(100),
    'web/AGENTS.md': Buffer.from('Écrivez en français.', 'latin1'),
  });
  expect(overview).toContain('before you change anything: AGENTS.md');
  expect(warnings).toEqual([
    expect.stringMatching(/web\/AGENTS.md.*Save it as UTF-8/),
    expect.stringMatching(/over 32 KB.*AGENTS.md/),
  ]);
});
