// The manual's tables and links, held to the code. tests/e2e/gateway.test.ts does the routes.
import { reasonSchema } from '@crewline/contracts';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { settingNames, variablesSchema } from '../libs/settings/src/variables.ts';
import { program } from '../services/cli/src/program.ts';
import { quoted, tableRows } from './manual-tables.ts';

const docs = readdirSync('docs', { recursive: true }).filter((name) => name.endsWith('.md'));
const manual = ['README.md', ...docs.map((name) => join('docs', name))];
const read = (page) => readFileSync(page, 'utf8');
const firstColumn = (page, heading) => tableRows(page, heading).flatMap(([cell]) => quoted(cell));
const firstWord = (text) => text.split(' ')[0];
const flagsOf = (command) => command.options.map(({ long }) => long);

test('the table of settings has every setting and no other', () => {
  expect(new Set(firstColumn('settings', 'Name'))).toEqual(new Set([...settingNames, 'REDIS_URL', 'OTEL_*']));
});

test('each default that it gives is the real one', () => {
  const rows = tableRows('settings', 'Name');
  const stated = (name) => rows.find(([names]) => quoted(names).includes(name))[1].replaceAll(/[`,]/g, '');
  const { CREWLINE_DATA_DIR, CREWLINE_ACCESS_KEYS, ...defaults } = variablesSchema.parse({});
  expect([CREWLINE_DATA_DIR, CREWLINE_ACCESS_KEYS]).toEqual([
    join(process.cwd(), stated('CREWLINE_DATA_DIR')),
    [],
  ]);
  for (const [name, value] of Object.entries(defaults))
    expect([name, firstWord(stated(name))]).toEqual([name, String(value || '')]);
});

test('the tables of commands have every command and no other', () => {
  const listed = ['run', 'demo', ...firstColumn('cli', 'Command').map(firstWord)];
  const shown = program.createHelp().visibleCommands(program);
  expect(new Set([...listed, 'help'])).toEqual(new Set(shown.map((command) => command.name())));
});

test("the table of flags has all of run's and no other, and every other flag is somewhere", () => {
  const run = program.commands.find((command) => command.name() === 'run');
  expect(new Set(firstColumn('cli', 'Flag').map(firstWord))).toEqual(new Set(flagsOf(run)));
  const mentioned = new Set(manual.flatMap((page) => read(page).match(/--[a-z-]+/g) ?? []));
  expect(program.commands.flatMap(flagsOf).filter((flag) => !mentioned.has(flag))).toEqual([]);
});

test('the tables of reasons have every code and no other', () => {
  const listed = ['Paused', 'Failed', 'Waiting'].flatMap((heading) => firstColumn('operations', heading));
  expect(new Set(listed)).toEqual(new Set(reasonSchema.shape.code.options));
});

test.each([...manual, 'CONTRIBUTING.md', 'CHANGELOG.md'])('every link in %s leads somewhere', (page) => {
  const anchorsOf = (file) =>
    read(file)
      .match(/(?<=^#+ ).*/gm)
      .map((heading) =>
        heading
          .toLowerCase()
          .replaceAll(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
  const broken = (read(page).match(/(?<=\]\()(?!https:)[^)]+/g) ?? []).filter((link) => {
    const [path, anchor] = link.split('#');
    const file = path ? join(dirname(page), path) : page;
    return !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor));
  });
  expect(broken).toEqual([]);
});
