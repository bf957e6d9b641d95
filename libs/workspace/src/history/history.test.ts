import { limits } from '@crewline/contracts';
import { execaSync } from 'execa';
import { randomBytes } from 'node:crypto';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { JobFolder } from '../job-folder.ts';
import { secretMaskFor } from '../job-secrets.ts';
import { stampOfGit } from './folder-git.ts';
import { decodeHistory, encodeHistory } from './history.ts';
import { packHistory } from './pack-history.ts';

const git = (cwd, ...args) =>
  execaSync(
    'git',
    ['-c', 'user.name=Adá', '-c', 'user.email=ada@localhost', '-c', 'commit.gpgSign=false', ...args],
    { cwd },
  ).stdout;

function put(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    if (content === null) rmSync(join(folder, path));
    else writeFileSync(join(folder, path), content as string);
  }
}

function setUp() {
  const root = mkdtempSync(join(tmpdir(), 'crewline-history-test-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const user = join(root, 'user');
  git(root, 'init', '--quiet', '--initial-branch=trunk', user);
  const job = new JobFolder(root, 'job_01manskxtnfk0rsrcb3d8w4w4k');
  const checkout = job.checkout('task');

  function commit(message, files) {
    put(user, files);
    git(user, 'add', '--all');
    git(user, 'commit', '--quiet', '--message', message);
    return git(user, 'rev-parse', 'HEAD');
  }
  async function pack({ prefix = '', ...bounds } = {}) {
    const tags = git(user, 'tag')
      .split('\n')
      .filter(Boolean)
      .map((name) => ({ name, id: git(user, 'rev-parse', name) }));
    const source = {
      objects: join(user, '.git/objects'),
      head: git(user, 'rev-parse', 'HEAD'),
      tags,
      shallow: [],
      prefix,
    };
    return packHistory({ ...source, withheld: async () => [] }, { ...limits, ...bounds });
  }
  async function treeOf(base, files) {
    await checkout.create(base);
    put(checkout.folder, files);
    return checkout.capture();
  }
  /** Starts the job from these files and that history, and checks them out. */
  async function start(files, history?: Buffer) {
    const base = await job.repository.land(
      await treeOf(null, files),
      null,
      'Add the existing code',
      'Step: 1',
    );
    if (history) await job.history.receive(history, base);
    await checkout.create(base);
    await checkout.addGit();
    return base;
  }
  const inside = (...args) => git(checkout.folder, ...args);
  const everything = () => inside('cat-file', '--batch', '--batch-all-objects');
  return { root, user, job, checkout, commit, pack, treeOf, start, inside, everything };
}

test("a folder shows the branch's own commits and tags, and nothing of another branch or a stash", async () => {
  const { user, commit, pack, start, inside, everything } = setUp();
  commit('One', { a: '1\n' });
  git(user, 'tag', '--annotate', '--message=First', 'v1');
  git(user, 'switch', '--quiet', '--create', 'other');
  commit('Private plan', { plan: 'Private\n' });
  git(user, 'tag', 'private');
  git(user, 'switch', '--quiet', 'trunk');
  const head = commit('Two', { a: '1\n2\n' });
  put(user, { a: 'Private\n' });
  git(user, 'stash');

  await start({ a: '1\n2\n' }, (await pack()).bytes);
  expect(inside('rev-parse', 'HEAD')).toBe(head);
  expect(inside('describe')).toBe(git(user, 'describe'));
  expect(inside('blame', 'a')).toBe(git(user, 'blame', 'a'));
  expect(inside('status', '--short')).toBe('');
  expect(inside('tag')).toBe('v1');
  expect(inside('fsck', '--no-dangling')).toBe('');
  expect(everything()).not.toContain('Private');
});

test("HEAD follows what is checked out: uncommitted changes, the job's commits, a bare tree, and a conflict", async () => {
  const { job, checkout, commit, pack, treeOf, start, inside } = setUp();
  commit('One', { a: '1\n' });
  const base = await start({ a: '2\n' }, (await pack()).bytes);
  const head = await job.repository.land(await treeOf(base, { a: '3\n' }), base, 'Täsk', 'Step: 2');
  const tree = await treeOf(base, { a: '4\n' });
  const subjects = async (treeish) => {
    await checkout.restore(treeish);
    await checkout.addGit();
    expect(inside('status', '--short')).toBe('');
    return inside('log', '--format=%s').split('\n');
  };
  const earlier = ['Changes that were not committed', 'One'];
  expect(await subjects(head)).toEqual(['Täsk', ...earlier]);
  expect(await subjects(tree)).toEqual(['Work in progress', 'Täsk', ...earlier]);
  expect(await subjects(await job.repository.treeOf(base))).toEqual(earlier);

  await checkout.merge(base, head, await job.repository.commitTree(tree, base, 'Mine'));
  await checkout.addGit();
  expect(inside('show', 'HEAD:a')).toBe('3');
  expect(inside('diff')).toContain('+>>>>>>> your task');
});

test('a .git is used again only while no command has changed it, and nothing new is to be ignored', async () => {
  const { job, checkout, treeOf, inside } = setUp();
  await checkout.create(await job.repository.commitTree(await treeOf(null, { a: '1' }), null, 'Base'));
  const madeAt = async () => {
    await checkout.addGit();
    return statSync(join(checkout.folder, '.git/HEAD'), { bigint: true }).mtimeNs;
  };
  expect(await madeAt()).toBe(await madeAt());

  inside('tag', 'left-by-a-check');
  await checkout.addGit();
  expect(inside('tag')).toBe('');

  for (let file = 0; file < 1_001; file++) writeFileSync(join(checkout.folder, `.git/${file}`), '');
  expect(stampOfGit(checkout.folder)).toBeNull();
  await checkout.addGit();
  expect(readdirSync(join(checkout.folder, '.git'))).not.toContain('0');

  writeFileSync(join(checkout.folder, 'installed.txt'), '');
  checkout.provided.add(['installed.txt']);
  await checkout.addGit();
  expect(inside('status', '--short')).toBe('');
});

test('with no history and no files git works too, and shows a change of the same size made at once', async () => {
  const { checkout, treeOf, inside } = setUp();
  await checkout.create(null);
  await checkout.addGit();
  put(checkout.folder, { a: '1', 'node_modules/m/index.js': '' });
  expect(inside('status', '--short')).toBe('?? a');
  expect(inside('log', '--format=%s')).toBe('Work in progress');

  await checkout.create(await treeOf(null, { a: '1' }));
  await checkout.addGit();
  put(checkout.folder, { a: '2' });
  expect(inside('diff', '--name-only')).toBe('a');
});

test("a subfolder's history holds only its files and its commits, and tags move to its last change", async () => {
  const { user, commit, pack, start, inside, everything } = setUp();
  commit('Outside first', { 'api/a': 'Outside\n' });
  commit('Add the page', { 'web/page': '1\n', 'api/a': 'Outside 2\n' });
  commit('Outside again', { 'api/b': 'Outside 3\n' });
  git(user, 'tag', '--annotate', '--message=Outside notes', 'vé1');
  git(user, 'switch', '--quiet', '--create', 'side');
  commit('Add a style', { 'web/style': '1\n' });
  git(user, 'switch', '--quiet', 'trunk');
  commit('Outside last', { 'api/b': 'Outside 4\n' });
  git(user, 'merge', '--quiet', '--message=Outside merge', 'side');

  await start({ page: '1\n', style: '1\n' }, (await pack({ prefix: 'web/' })).bytes);
  expect(inside('log', '--format=%an: %s')).toBe('Adá: Add a style\nAdá: Add the page');
  expect(inside('describe')).toMatch(/^vé1-1-g/);
  expect(everything()).not.toMatch(/Outside|api/);
});

test.each([
  ['commits', { historyCommits: 4 }],
  ['bytes', { historyBytes: 3_500 }],
])('over the limit of %s, the latest commits stay, and the nearest tag', async (_, bounds) => {
  const { user, commit, pack, start, inside } = setUp();
  const content = (number) => String(number).repeat(1_000);
  for (let number = 0; number < 9; number++) {
    commit(`Number ${number}`, { a: content(number) });
    if (number < 2) git(user, 'tag', '--annotate', '--message=Release', `v${number}`);
  }
  const { bytes, isCut } = await pack(bounds);
  await start({ a: content(8) }, bytes);
  const subjects = inside('log', '--format=%s').split('\n');
  expect([isCut, subjects[0], subjects.at(-1)]).toEqual([true, 'Number 8', 'Number 1']);
  expect(subjects.length).toBeLessThanOrEqual(4);
  expect(inside('describe')).toMatch(/^v1-/);
});

test('a cut history with no tag is shallow, and keeps its ids', async () => {
  const { commit, pack, start, inside } = setUp();
  const ids = ['1', '2', '3'].map((a) => commit(a, { a }));
  await start({ a: '3' }, (await pack({ historyCommits: 2 })).bytes);
  expect(inside('log', '--format=%H')).toBe(`${ids[2]}\n${ids[1]}`);
  expect(inside('rev-parse', '--is-shallow-repository')).toBe('true');
});

test('secrets are masked that were deleted, changed, renamed away, or written in a message', async () => {
  const { user, job, commit, pack, start, inside } = setUp();
  const secret = () => `Zq7x9${randomBytes(16).toString('hex').slice(1)}`;
  const key = () =>
    `-----BEGIN RSA PRIVATE KEY-----\n${secret()}\n${secret()}\n-----END RSA PRIVATE KEY-----\n`;
  const settings = `SALT=${secret()}\n`;
  commit(`Use ghp_${secret()}`, { '.env': settings, 'a.js': `connect('ghp_${secret()}')\n`, cert: key() });
  git(user, 'tag', '--annotate', `--message=ghp_${secret()}`, 'v1');
  commit('Rename', { '.env': null, plain: settings, cert: key() });
  commit('Clean up', { plain: null, cert: null, 'a.js': 'connect()\n' });
  const base = await start({ 'a.js': 'connect()\n' }, (await pack()).bytes);
  const shown = inside('log', '-p') + inside('show', 'v1');
  expect(shown).toContain('Zq7x9');
  expect((await secretMaskFor(job, base)).hide(shown)).not.toContain('Zq7x9');
});

test('an uploaded history is refused if it is damaged or names a path, and keeps only what its head reaches', async () => {
  const { user, job, commit, pack, start, inside, everything } = setUp();
  const first = commit('One', { a: '1' });
  const second = commit('Smuggled', { a: '2' });
  git(user, 'tag', 'later');
  const { refs, pack: objects } = decodeHistory((await pack()).bytes);
  mkdirSync(job.path, { recursive: true });
  for (const bad of [
    Buffer.from('nonsense'),
    encodeHistory(refs, objects.subarray(0, -30)),
    encodeHistory({ ...refs, head: '1'.repeat(40) }, objects),
    encodeHistory({ ...refs, head: git(user, 'rev-parse', 'HEAD^{tree}') }, objects),
    encodeHistory({ ...refs, tags: [{ name: '../../config', id: second }] }, objects),
  ]) {
    await expect(job.history.receive(bad, 'base')).rejects.toThrow(Error);
    expect(readdirSync(job.path)).toEqual([]);
  }
  await start({ a: '1' }, encodeHistory({ ...refs, head: first }, objects));
  expect(inside('tag')).toBe('');
  expect(everything()).not.toContain('Smuggled');
});

test("a folder's .git shares no file, and a link in its place is replaced, not followed", async () => {
  const { root, checkout, commit, pack, start, inside } = setUp();
  commit('One', { a: '1' });
  const base = await start({ a: '2' }, (await pack()).bytes);
  const own = join(checkout.folder, '.git');
  const files = readdirSync(own, { recursive: true, withFileTypes: true }).filter(
    (entry) => !entry.isDirectory(),
  );
  expect(
    files.filter((file) => !file.isFile() || statSync(join(file.parentPath, file.name)).nlink > 1),
  ).toEqual([]);
  expect(files.map(({ name }) => name)).not.toContain('alternates');

  put(root, { 'elsewhere/config': 'mine' });
  rmSync(own, { recursive: true });
  symlinkSync(join(root, 'elsewhere'), own);
  expect(await checkout.capture()).toBe(await checkout.repository.treeOf(base));
  await checkout.restore(base);
  await checkout.addGit();
  expect(inside('status', '--short')).toBe('');
  expect(readdirSync(join(root, 'elsewhere'))).toEqual(['config']);
  expect(readFileSync(join(root, 'elsewhere/config'), 'utf8')).toBe('mine');
});
