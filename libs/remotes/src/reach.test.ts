import { loadSettings } from '@crewline/settings';
import { devNull } from 'node:os';
import { expect, test } from 'vitest';
import { operatorsReach, repositoryKey, usersReach } from './reach.ts';

const blank = loadSettings({ CREWLINE_CONFIG: devNull, WIDE: 'wide-token', ACME: 'acme-token' });
const gitHosts = {
  wide: { url: 'https://git.example', tokenEnv: 'WIDE', keys: ['admin'] },
  acme: { url: 'https://git.example/Acme/', tokenEnv: 'ACME', keys: ['admin', 'member'] },
};
const settings = { ...blank, config: { ...blank.config, gitHosts } };
const tokenOf = (key, url) => operatorsReach(settings, key)(url)?.login?.password ?? null;

test('a key gets the token of the narrowest entry that it may use', () => {
  expect(tokenOf('admin', 'https://git.example/acme/app.git')).toBe('acme-token');
  expect(tokenOf('admin', 'https://git.example/other/app')).toBe('wide-token');
  expect(tokenOf('member', 'git@git.example:acme/app.git')).toBe('acme-token');
  expect(tokenOf('stranger', 'https://git.example/acme/app.git')).toBeNull();
});

test.each([
  'https://git.example/acme-rival/app',
  'https://git.example/acme/../other/app',
  'https://git.example/acme/%2e%2e/other/app',
  'https://git.example/acme/..%2Fother/app',
  'https://git.example/acme/..;/other/app',
  'https://git.example.org/acme/app',
  'https://git.example:8443/acme/app',
  'http://git.example/acme/app',
  'https://git.example\\@other.example/acme/app',
  'file:///git.example/acme/app',
  'ext::sh -c id',
])('%s is not under the allowed owner', (url) => {
  expect(operatorsReach(settings, 'member')(url)).toBeNull();
});

test("a password in the user's URL goes only to that host, and a submodule cannot lead to their disk", () => {
  const reach = usersReach(blank, 'https://user:p%40ss@one.example/app.git');
  expect(reach('https://user:p%40ss@one.example/app.git')).toMatchObject({
    url: 'https://one.example/app.git',
    login: { user: 'user', password: 'p@ss' },
  });
  expect(reach('https://two.example/lib.git').login).toBeNull();
  expect(['file:///home/user/private', 'ext::sh -c id', 'ssh://-oProxyCommand=id/x'].map(reach)).toEqual([
    null,
    null,
    null,
  ]);
});

test('one repository has one key, however it is written', () => {
  const urls = [
    'https://git.example/Acme/app',
    'ssh://git@git.example:2222/acme/app.git',
    'git@git.example:acme/app.git/',
  ];
  expect(new Set(urls.map(repositoryKey))).toEqual(new Set(['git.example/acme/app']));
});
