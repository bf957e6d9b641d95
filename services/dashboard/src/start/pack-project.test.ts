import { execFileSync } from 'node:child_process';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { filesIn, packProject } from './pack-project.ts';

const TOKEN = `ghp_${'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'}`;
const TEXTS = {
  '.gitignore': '*.log\r\nbuilt/\r\n',
  'run.sh': '#!/bin/sh\n',
  'debug.log': '',
  'built/.gitignore': '!*\n',
  'built/app.js': '',
  'src/.gitignore': '!kept.log\nlocal.js\n',
  'src/kept.log': '',
  'src/local.js': '',
  [`src/${'é'.repeat(100)}.js`]: '',
  'src/settings.js': `export const token = '${TOKEN}';`,
  '.env': 'A=1',
  '.git/config': '',
  'node_modules/a/index.js': '',
};
const SENT = ['.gitignore', 'run.sh', 'src/.gitignore', 'src/kept.log', `src/${'é'.repeat(100)}.js`];

async function listing({ archive }) {
  const input = Buffer.from(await archive.arrayBuffer());
  const printed = execFileSync('tar', ['-tzf', '-', '--quoting-style=literal'], { input, encoding: 'utf8' });
  return printed.trim().replaceAll('project/', '').split('\n');
}

test('a folder is sent without what git ignores, and without credentials', async () => {
  const picked = Object.entries(TEXTS).map(([path, text]) => ({
    path: `app/${path}`,
    content: new Blob([text]),
  }));
  const packed = await packProject('app', picked);
  expect(await listing(packed)).toEqual(SENT);
  expect(packed.leftOut).toEqual([
    { path: 'src/settings.js', reason: 'a credential, by its content: github' },
    { path: '.env', reason: 'a credential, by its name' },
  ]);
});

test.for(['/', '\\'])('a .zip with %s in its paths, and a .tar.gz, pass the same guard', async (slash) => {
  const zip = zipSync(
    Object.fromEntries(
      Object.entries(TEXTS).map(([path, text]) => [path.replaceAll('/', slash), Buffer.from(text)]),
    ),
  );
  const packed = await packProject('app.zip', await filesIn(new File([zip], 'app.zip')));
  expect(await listing(packed)).toEqual(SENT);
  const again = await packProject('app.tgz', await filesIn(new File([packed.archive], 'app.tgz')));
  expect(await listing(again)).toEqual(SENT);
});

test('a broken archive, and one that reaches outside, are refused by name', async () => {
  await expect(filesIn(new File(['text'], 'app.tar.gz'))).rejects.toThrow('app.tar.gz is not a whole');
  await expect(packProject('app', [{ path: '../a', content: new Blob([]) }])).rejects.toThrow(
    'outside the project',
  );
});
