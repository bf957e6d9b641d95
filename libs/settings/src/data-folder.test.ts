import { execSync } from 'node:child_process';
import { chmodSync, chownSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ensureAccessKey, secureDataFolder } from './index.ts';

/** A repository with an open folder in it, which holds these files. */
function existing(files) {
  const cwd = mkdtempSync(join(tmpdir(), 'crewline-data-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const git = (words) => execSync(`git ${words}`, { cwd, encoding: 'utf8' });
  git('init -q');
  const data = join(cwd, 'data');
  mkdirSync(data, { mode: 0o755 });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(data, name), text);
  return { cwd, data, git };
}

test('a folder that was there already becomes private, and git sees nothing in it', () => {
  const { data, git } = existing({ '.gitignore': '*.log', format: '1' });
  ensureAccessKey(data);
  expect(statSync(data).mode & 0o777).toBe(0o700);
  expect(git('status --porcelain')).toBe('');
});

test('a key that came with a repository is refused, and a file that only keeps the folder is not', () => {
  const { data, git } = existing({ '.gitkeep': '', 'access-key': 'known-to-everyone' });
  git('add data/.gitkeep');
  expect(secureDataFolder(data)).toBeNull();
  git('add -f data');
  expect(() => ensureAccessKey(data)).toThrow(/git tracks files/);
});

test('an empty key lets nobody in', () => {
  expect(() => ensureAccessKey(existing({ 'access-key': '\n' }).data)).toThrow(/holds no key/);
});

test.runIf(process.getuid() === 0)('a key that another account put there is refused', () => {
  const { data } = existing({ 'access-key': 'known-to-another-account' });
  chownSync(join(data, 'access-key'), 65_534, 65_534);
  expect(() => ensureAccessKey(data)).toThrow(/another account/);
});

test('a shared folder or a whole repository is left as it is', () => {
  const { cwd, data } = existing({ theirs: '' });
  chmodSync(data, 0o1777);
  for (const folder of [cwd, data])
    expect(() => secureDataFolder(folder)).toThrow(/is a shared folder or a git repository/);
  expect(statSync(data).mode & 0o7777).toBe(0o1777);
});
