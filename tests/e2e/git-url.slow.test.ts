// A user's way from a git URL to a pushed branch, through the CLI.
import { assign, complete, crew, latch, run, temporaryFolder, TestStack, write } from '@crewline/testing';
import { acceptance, fiveFunctions, HEAD, manifest, source, tests } from '@crewline/testing/five-functions';
import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { gitIn, remoteRepository } from './remote-repository.ts';

const cache = temporaryFolder();
const stack = await TestStack.start({
  env: { XDG_CACHE_HOME: cache },
  config: 'agents: {coder: {maxTurns: 4}}',
});
afterAll(async () => {
  await stack.stop();
  rmSync(cache, { recursive: true });
});

const cli = (...args) => stack.cli(args);
const SUM = (word) => `# Adds.\n\n\n\n\necho ${word}\n`;
const RIGHT = SUM('$(($1 + $2))');
const FILES = { 'sum.sh': SUM('0'), 'notes.txt': 'one\n' };
const CHECK = ['--pipeline', 'quick', '--check', 'test "$(sh sum.sh 2 3)" = 5'];
const fixing = crew({
  coder: [[write('sum.sh', RIGHT), complete('It adds now. Closes #1, @someone [skip ci]')]],
});

async function build(script, ...flags) {
  const [idea, out] = [`Fix the sum ${randomUUID()}`, join(stack.folder, randomUUID())];
  stack.model.play(idea, script);
  const { status, stdout, stderr } = await cli('run', idea, '--yes', '--json', '--out', out, ...flags);
  expect(stdout, stderr).not.toBe('');
  return { ...JSON.parse(stdout), exit: status, printed: stderr, out };
}
/** The coder works while someone else pushes. */
const meanwhile = (happen, script) => {
  let happened;
  return async (call) => {
    if (call.agent === 'coder') happened ??= happen();
    await happened;
    return script(call);
  };
};
const eventsOf = async (job) => (await stack.log(job)).map(({ metadata }) => metadata.event);

describe.concurrent('starting from a git URL', () => {
  test('a tag arrives with its history, its submodule and its large files, and what is missing is named', async () => {
    const library = await remoteRepository(stack.folder, { 'lib.txt': 'library\n' });
    const pointer = (text) =>
      `version https://git-lfs.github.com/spec/v1\noid sha256:${createHash('sha256').update(text).digest('hex')}\nsize ${text.length}\n`;
    const user = await remoteRepository(stack.folder, {
      ...FILES,
      'big.bin': pointer('large'),
      'lost.bin': pointer('lost'),
    });
    const oid = createHash('sha256').update('large').digest('hex');
    const store = join(user.bare, 'lfs/objects', oid.slice(0, 2), oid.slice(2, 4));
    mkdirSync(store, { recursive: true });
    writeFileSync(join(store, oid), 'large');
    await user.git('submodule', 'add', '-q', `../${library.name}.git`, 'vendor/lib');
    const tagged = await user.push({}, 'Add the library');
    await user.git('tag', '-am', 'One', 'v1');
    await user.push({ 'notes.txt': 'later\n' });
    await user.git('push', '-q', '--tags');

    const look = run(
      'cat vendor/lib/lib.txt big.bin notes.txt; git log --format=%s; git describe --abbrev=0',
    );
    const job = await build(
      crew({ coder: [[look, write('sum.sh', RIGHT)]] }),
      '--from',
      `${user.url}#v1`,
      '--push',
      ...CHECK,
    );
    expect(job.exit, job.printed).toBe(0);
    expect(stack.model.callsFor(job.idea)[1].news).toMatch(
      /library\nlargeone\n[^]*Add the library\nBegin\nv1/,
    );
    expect(job.printed).toMatch(/Missing: .*lost\.bin.*Git LFS/);
    expect(await user.remote('rev-parse', `${job.delivery.branch}~`)).toBe(tagged);
    expect(await user.remote('diff', '--name-only', tagged, job.delivery.branch)).toBe('sum.sh');
  });

  test('what cannot work is refused before a job is posted', async () => {
    const user = await remoteRepository(stack.folder, FILES);
    const refusals = [
      [['--from', `${user.url}#nope`], /no branch, tag or commit named nope/],
      [['--from', `${user.url}#--upload-pack=x`], /ref must be a name/],
      [['--from', `${user.url}-gone`], /could not read file:/],
      [['--from', user.url, '--branch', 'main'], /main is the default branch/],
      [['--from', user.url, '--pr'], /needs a repository on a forge/],
      [['--push'], /needs a repository/],
    ];
    for (const [flags, message] of refusals)
      expect(await cli('submit', 'Never posted', ...flags)).toMatchObject({
        status: 2,
        stderr: expect.stringMatching(message),
      });
    const grant = `grant_${'0'.repeat(32)}`;
    for (const url of [
      user.url,
      user.bare,
      'http://127.0.0.1:1/a/b.git',
      'https://someone:secret@example.com/a.git',
    ])
      await expect(
        stack.client.submit({
          idea: 'Never posted',
          repository: { url },
          deliver: { type: 'branch', grant },
        }),
      ).rejects.toMatchObject({ problem: { status: 400, detail: expect.not.stringContaining('secret') } });
    expect((await stack.client.jobs()).items.map(({ idea }) => idea)).not.toContain('Never posted');
  });
});

describe.concurrent('pushing the result', () => {
  test("the commits grow from the user's, and a follow-up pushes to the same branch", async () => {
    const user = await remoteRepository(stack.folder, FILES);
    const job = await build(fixing, '--from', user.url, '--push', ...CHECK);
    const { branch, commit, url } = job.delivery;
    expect([job.exit, url, await user.remote('rev-parse', branch, `${branch}~`, 'main')]).toEqual([
      0,
      null,
      [commit, user.first, user.first].join('\n'),
    ]);
    expect(await gitIn(join(job.out, 'code'))('rev-parse', 'HEAD')).toBe(commit);
    const message = await user.remote('log', '-1', '--format=%B', branch);
    expect(message).toMatch(/^Fix the sum .*\n\nIt adds now/);
    expect(message).not.toMatch(/#1|@someone|\[skip ci\]/);
    expect(job.printed).toMatch(
      /Pushed: crewline\/fix-the-sum-[^]*Changed: 1 file, \+1 -1\n +changed +sum.sh/,
    );

    const more = await build(
      crew({ coder: [[write('sum.sh', `${RIGHT}# More.\n`), complete()]] }),
      '--from',
      job.id,
      '--push',
    );
    expect([more.delivery.branch, await user.remote('rev-parse', `${branch}~`)]).toEqual([branch, commit]);
    const { stdout: patch } = await cli('diff', more.id);
    expect(patch).toBe(readFileSync(join(more.out, 'changes.patch'), 'utf8'));
    await user.git('apply', join(more.out, 'changes.patch'));
    expect(readFileSync(join(user.clone, 'sum.sh'), 'utf8')).toBe(`${RIGHT}# More.\n`);
  });

  test('a failed job pushes nothing, and its retry does', async () => {
    const user = await remoteRepository(stack.folder, FILES);
    const job = await build(
      crew({ coder: [[write('sum.sh', SUM('1')), complete()]] }),
      '--from',
      user.url,
      '--push',
      ...CHECK,
    );
    expect([job.exit, job.delivery, await user.remote('branch', '--format=%(refname:short)')]).toEqual([
      1,
      null,
      'main',
    ]);
    stack.model.play(job.idea, fixing);
    const { delivery } = JSON.parse((await cli('retry', job.id, '--follow', '--json')).stdout);
    expect(await user.remote('show', `${delivery.branch}:sum.sh`)).toBe(RIGHT.trimEnd());
  });

  test("if the base has moved, the work and the tester's tests are rebased and verified again", async () => {
    const old = (value) => `${HEAD}test('loads', () => assert.equal(${value}, ${value}));\n`;
    const user = await remoteRepository(stack.folder, {
      'package.json': manifest(),
      'calc.js': '',
      'old.test.js': old(1),
    });
    const script = fiveFunctions({
      coder: [[write('calc.js', source()), complete()]],
      tester: [[...acceptance(tests()), complete()]],
    });
    const job = await build(
      meanwhile(() => user.push({ 'old.test.js': old(2) }), script),
      '--from',
      user.url,
      '--push',
    );
    expect(job.exit, job.printed).toBe(0);
    expect((await eventsOf(job)).filter((event) => /^(verifying|rebased|pushed)/.test(event))).toEqual([
      'verifying',
      'rebased',
      'verifying',
      'pushed',
    ]);
    expect(await user.remote('log', '--format=%s', job.delivery.branch)).toBe(
      "Add the tester's tests\nDo part 1\nChange files\nBegin",
    );
    expect(await gitIn(join(job.out, 'code'))('rev-parse', 'HEAD')).toBe(job.delivery.commit);
    expect(readFileSync(join(job.out, 'changes.patch'), 'utf8')).not.toContain('old.test.js');
  });

  test("a follow-up is not verified on work that was never checked, and brings back a deleted branch's work", async () => {
    const user = await remoteRepository(stack.folder, FILES);
    const first = await build(fixing, '--from', user.url, '--push', ...CHECK);
    await user.remote('branch', '-D', first.delivery.branch);
    const noting = crew({ coder: [[write('notes.txt', 'two\n'), complete()]] });
    const { delivery } = await build(noting, '--from', first.id, '--push');
    expect(await user.remote('diff', '--name-only', 'main', delivery.branch)).toBe('notes.txt\nsum.sh');

    const merged = latch();
    const planner = ({ turn }) => (turn === 0 ? [assign(1)] : (merged.open(), new Promise(() => {})));
    const idea = `Cancelled ${randomUUID()}`;
    stack.model.play(idea, crew({ planner, coder: [[write('sum.sh', RIGHT), complete()]] }));
    const { stdout: id } = await cli('submit', idea, '--yes', '--from', user.url);
    await merged;
    await stack.client.cancel(id.trim());
    const job = await build(noting, '--from', id.trim(), '--push', ...CHECK);
    expect([job.exit, job.verification.gaps]).toEqual([4, [expect.stringContaining('never checked')]]);
  });

  test('work that the new base breaks is not pushed', async () => {
    const user = await remoteRepository(stack.folder, FILES);
    const moved = () => user.push({ 'sum.sh': `exit\n${FILES['sum.sh']}` });
    const script = crew({ task1: [[write('sum.sh', RIGHT), complete()]], coder: [] });
    const job = await build(meanwhile(moved, script), '--from', user.url, '--push', ...CHECK);
    expect([job.reason.code, job.delivery, await user.remote('branch', '--format=%(refname:short)')]).toEqual(
      ['checks_failed', null, 'main'],
    );
  });

  test('a conflict with the new base goes to a coder. If that fails, the job pauses with its result whole', async () => {
    const user = await remoteRepository(stack.folder, FILES);
    const resolved = SUM('$(($1 + $2)) # was nothing');
    const script = crew({
      task1: [[write('sum.sh', RIGHT), complete()]],
      task2: () => [complete('Looks fine.')],
      task3: [[['read_file', { file_path: 'sum.sh' }]], [write('sum.sh', resolved), complete()]],
    });
    const job = await build(
      meanwhile(() => user.push({ 'sum.sh': SUM('nothing'), 'notes.txt': 'theirs\n' }), script),
      '--protect',
      'notes.txt',
      '--from',
      user.url,
      '--push',
      ...CHECK,
    );
    expect([job.exit, job.reason]).toEqual([
      3,
      { code: 'delivery_refused', message: expect.stringMatching(/sum.sh.*could not resolve/) },
    ]);
    expect(await stack.text(job, 'code/sum.sh')).toBe(RIGHT);

    const { delivery } = await stack.settled(await stack.client.resume(job.id));
    expect(stack.model.callsFor(job.idea).at(-1).news).toMatch(/<<<<<<<[^]*nothing[^]*\$1 \+ \$2/);
    expect(await user.remote('show', `${delivery.branch}:sum.sh`)).toBe(resolved.trimEnd());
    expect(await user.remote('show', `${delivery.branch}:notes.txt`)).toBe('theirs');
    expect(await user.remote('rev-parse', `${delivery.branch}~`)).toBe(
      await user.remote('rev-parse', 'main'),
    );
  });

  test("a refused push pauses with the cause, and somebody else's branch is left alone", async () => {
    const user = await remoteRepository(stack.folder, FILES);
    const hook = join(user.bare, 'hooks/pre-receive');
    writeFileSync(hook, '#!/bin/sh\necho Frozen for the release; exit 1\n', { mode: 0o755 });
    const job = await build(fixing, '--from', user.url, '--branch', 'fix', ...CHECK);
    expect([job.exit, job.reason.code, job.delivery]).toEqual([3, 'delivery_refused', null]);
    expect(job.reason.message).toContain('Frozen for the release');

    rmSync(hook);
    await user.remote('branch', 'fix', 'main');
    expect((await stack.settled(await stack.client.resume(job.id))).reason.message).toContain(
      'holds other work',
    );
    await user.remote('branch', '-D', 'fix');
    expect((await stack.settled(await stack.client.resume(job.id))).delivery.commit).toBe(
      await user.remote('rev-parse', 'fix'),
    );
  });

  test('a job from a folder can be pushed after its change has been read', async () => {
    const user = await remoteRepository(stack.folder, FILES);
    user.edit({ 'notes.txt': 'unsaved\n' });
    const job = await build(fixing, '--from', user.clone, ...CHECK);
    expect(job.delivery).toBeNull();
    const { stdout, stderr } = await cli('retry', job.id, '--push', '--follow', '--json');
    expect(stdout, stderr).not.toBe('');
    expect(await user.remote('diff', '--name-only', 'main', JSON.parse(stdout).delivery.branch)).toBe(
      'sum.sh',
    );
    expect(stderr).not.toMatch(/git .*apply/);
  });

  test("from a folder, only the job's change is pushed, and apply keeps the unsaved work", async () => {
    const user = await remoteRepository(stack.folder, FILES);
    user.edit({ 'notes.txt': 'unsaved\n' });
    const pushed = await build(fixing, '--from', user.clone, '--push', ...CHECK);
    expect(await user.remote('diff', '--name-only', 'main', pushed.delivery.branch)).toBe('sum.sh');

    const mine = (text) => text.replace('# Adds.', '# Mine.');
    user.edit({ 'sum.sh': SUM('mine') });
    expect(await cli('apply', pushed.id, user.clone)).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/^Nothing was changed[^]*sum.sh/),
    });
    expect(readFileSync(join(user.clone, 'sum.sh'), 'utf8')).toBe(SUM('mine'));
    expect((await cli('apply', pushed.id, user.clone, '--conflicts')).status).toBe(1);
    expect(readFileSync(join(user.clone, 'sum.sh'), 'utf8')).toMatch(
      /<<<<<<< yours\necho mine\n=======\necho \$/,
    );

    user.edit({ 'sum.sh': mine(FILES['sum.sh']) });
    for (const said of [/^Applied to 1 file/, /^This job changes nothing in/])
      expect(await cli('apply', pushed.id, user.clone)).toMatchObject({
        status: 0,
        stdout: expect.stringMatching(said),
      });
    const read = (name) => readFileSync(join(user.clone, name), 'utf8');
    expect([readdirSync(user.clone).sort(), read('sum.sh'), read('notes.txt')]).toEqual([
      ['.git', 'notes.txt', 'sum.sh'],
      mine(RIGHT),
      'unsaved\n',
    ]);
  });
});
