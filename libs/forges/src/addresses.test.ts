import { expect, test } from 'vitest';
import { repositoryPath } from './addresses.ts';
import { github } from './github.ts';
import { gitUserFor, knownForge, openForge, parseIssueUrl } from './index.ts';

test.each([
  ['https://github.com/a/b/issues/12#issuecomment-1', 'https://github.com/a/b', 12],
  ['https://codeberg.org/a/issues/issues/3/?x=1', 'https://codeberg.org/a/issues', 3],
  ['https://gitlab.com/a/b/c/-/issues/4', 'https://gitlab.com/a/b/c', 4],
  ['https://example.com/gitlab/a/b/-/work_items/5', 'https://example.com/gitlab/a/b', 5],
  ['http://me:secret@127.0.0.1:3000/a/b/issues/6', 'http://127.0.0.1:3000/a/b', 6],
])('%s is an issue', (url, repositoryUrl, number) => {
  expect(parseIssueUrl(url)).toEqual({ repositoryUrl, number });
});

test.each([
  'https://github.com/a/b/pull/1',
  'https://github.com/a/b/issues',
  'https://github.com/a/b/issues/0',
  'https://github.com/a/issues/1',
  'https://gitlab.com/groups/a/-/work_items/1',
  'file:///a/b/issues/1',
  'Add sums',
])('%s is no issue', (url) => {
  expect(parseIssueUrl(url)).toBeNull();
});

test.each([
  'https://example.com/gitlab/a/b/c',
  'https://me:secret@EXAMPLE.com/gitlab/a/b/c.git/',
  'ssh://git@ssh.example.com:2222/a/b/c.git',
  'git@example.com:a/b/c.git',
  'example.com:/a/b/c',
])('%s is the repository a/b/c', (url) => {
  expect(repositoryPath(url, new URL('https://example.com/gitlab/'), true)).toBe('a/b/c');
});

test.each([
  'https://me:secret@example.org/a/b',
  'https://example.com/a',
  'https://example.com/a/b/tree/main',
  'https://example.com/a/b%2F..',
  'git@example.com:a/..',
  'file:///a/b',
  '/a/b',
])('%s is refused as a repository, without its password', (url) => {
  const open = () => openForge({ kind: 'github', url: 'https://example.com', token: null }, url);
  expect(open).toThrow(/^(?!.*secret).* is not a repository on this forge/);
});

test('a token that cannot be sent is refused without being shown', () => {
  const access = { kind: 'gitea', url: 'https://example.com', token: 'secret\nsecret' } as const;
  expect(() => openForge(access, 'https://example.com/a/b')).toThrow(/^(?!.*secret).*Copy it again/);
});

test('public hosts are known, with their git users and APIs', () => {
  const hosts = ['GitHub.com', 'gitlab.com', 'codeberg.org', 'gitea.com', 'github.com.example.com'];
  expect(hosts.map(knownForge)).toEqual(['github', 'gitlab', 'gitea', 'gitea', null]);
  expect([gitUserFor('github'), gitUserFor('gitlab')]).toEqual(['x-access-token', 'oauth2']);
  expect(github.apiUrl('https://github.com')).toBe('https://api.github.com');
  expect(github.apiUrl('https://acme.ghe.com')).toBe('https://api.acme.ghe.com');
});
