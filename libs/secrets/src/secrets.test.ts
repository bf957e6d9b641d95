import fc from 'fast-check';
import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { findSecrets, isCredentialFile, SecretMask } from './index.ts';

// Joined here, so that no scanner takes this file for a leak.
const GITHUB = ['ghp', 'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'].join('_');
const AWS = ['wJalrXUtnFEMI/K7MDENG', 'bPxRfiCYzq83nfKEY1'].join('/');
const pem = (options = {}) =>
  generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({
    type: 'pkcs8',
    format: 'pem',
    ...options,
  });
const [KEY, LOCKED_KEY] = [pem(), pem({ cipher: 'aes-128-cbc', passphrase: 'x' })];

const maskOf = async (path, content) => new SecretMask(await findSecrets(path, Buffer.from(content)), 'salt');

test.each([
  ['src/ci.js', `const t = '${GITHUB}'; // secretlint-disable-line`, GITHUB],
  ['deploy.sh', `export AWS_SECRET_ACCESS_KEY=${AWS}`, AWS.slice(-12)],
  ['notes.txt', KEY, KEY.split('\n')[2]],
  ['notes.txt', LOCKED_KEY, LOCKED_KEY.split('\n')[2]],
  ['gcp.json', JSON.stringify({ private_key_id: 'a', private_key: KEY }), KEY.split('\n')[2]],
  ['.env.test', 'DB_PASSWORD=swordfish\n', 'swordfish'],
  ['.env.test', 'PASS="two words here" # quoted\r\n', 'two words here'],
  ['.env.test', 'STRIPE=zq8vK2mLp09xWe4rTy\n', 'zq8vK2mLp09xWe4rTy'],
  ['.env.test', 'DB=postgres://app:p%40ssw@rd@db/app\n', 'p%40ssw@rd'],
  ['.netrc', 'machine a login b password opensesame', 'opensesame'],
  ['.pgpass', 'db:5432:app:user:tr0ub4dor', 'tr0ub4dor'],
  ['infra/prod.tfvars', 'db_password = "correct horse"', 'correct horse'],
  ['config/database.yml', 'production:\n  password: Xk29fjw0\n', 'Xk29fjw0'],
  ['settings.py', "SECRET_KEY = 'django-insecure-9f$k2'", 'django-insecure-9f$k2'],
])('the secret in %s is hidden, and comes back (%#)', async (path, content, secret) => {
  const mask = await maskOf(path, content);
  expect(mask.hide(content)).not.toContain(secret);
  expect(mask.hide(content).split('\n')).toHaveLength(content.split('\n').length);
  expect(mask.reveal(mask.hide(content))).toBe(content);
});

test.each([
  ['UTF-16', Buffer.from('\ufeffTOKEN=hunter2\r\n', 'utf16le')],
  ['Windows-1252', Buffer.from('# São\nTOKEN=hunter2\n', 'latin1')],
])('a secret is found in a file saved as %s', async (_, bytes) => {
  expect((await maskOf('.env', bytes)).hide('it is hunter2')).toMatch(/^it is \[secret:\w+\]$/);
});

test.each([
  [
    '.env.test',
    'PORT=3000\nNODE_ENV=test\nAPI_KEY=${API_KEY}\nAUTH_ENABLED=true\nURL=http://localhost:3000/api/v1',
  ],
  ['login.js', 'const password = sha256(input); form({ password: "Password", api_key: process.env.KEY_2 });'],
  [
    'pem.js',
    "if (s.startsWith('-----BEGIN PRIVATE KEY-----')) return parseThePrivateKeyBody(s, 0, s.indexOf('-----END '));",
  ],
])('ordinary settings and code in %s stay as they are', async (path, content) => {
  expect((await maskOf(path, content)).hide(content)).toBe(content);
});

test('a password that is a common word is hidden only beside its name', async () => {
  const mask = await maskOf('.env', 'DB_PASSWORD=test');
  expect(mask.hide('npm test\nDB_PASSWORD=test')).toMatch(/^npm test\nDB_PASSWORD=\[secret:\w+\]$/);
});

test('no cut through a key shows twelve of its characters, and hiding loses nothing', async () => {
  const mask = await maskOf('a.txt', [GITHUB, KEY].join('\n'));
  const secrets = [GITHUB, ...KEY.split('\n').slice(1, -2)];
  const piece = fc
    .tuple(fc.constantFrom(...secrets), fc.nat(30), fc.nat(70))
    .map(([text, from, to]) => text.slice(from, to));
  fc.assert(
    fc.property(fc.array(fc.oneof(piece, fc.string())), (parts) => {
      const hidden = mask.hide(parts.join(''));
      expect(mask.reveal(hidden)).toBe(parts.join(''));
      for (const [run] of hidden.matchAll(/[\w+/=]{12}/g)) expect(secrets.join('\n')).not.toContain(run);
    }),
    { seed: 13 },
  );
});

test('credential files are known by name, and their blanks and public halves are not', () => {
  const credentials = [
    'id_rsa',
    'a/prod.env',
    '.netrc',
    '.aws/credentials',
    'terraform.tfstate.backup',
    'web/.env.local',
    'TLS.PEM',
    'config/master.key',
    '.ssh/work',
  ];
  const others = [
    'id_rsa.pub',
    '.env.example',
    'example.env',
    'src/secrets.ts',
    'id_rsa_parser.py',
    'environment.js',
    'keyboard.js',
  ];
  expect([...credentials, ...others].filter(isCredentialFile)).toEqual(credentials);
});
