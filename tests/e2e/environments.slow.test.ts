import { CrewlineClient } from '@crewline/client';
import { findExecutable } from '@crewline/programs';
import { assign, complete, crew, HELLO, run, TestStack, until, write, writeAll } from '@crewline/testing';
import { execa } from 'execa';
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { userRepository } from './project-folder.ts';

const stack = await TestStack.start({
  env: {
    CREWLINE_ACCESS_KEYS: 'admin:admin-key-0123456789,other:other-key-0123456789',
    CREWLINE_ACCESS_KEY: 'admin-key-0123456789',
  },
});
afterAll(() => stack.stop());

const writing = (files) => [...writeAll(files), complete()];
const quick = (turns, request) =>
  stack.build(crew({ task1: turns, coder: [] }), { pipeline: 'quick', ...request });
const verdictOf = ({ status, verification }) => `${status} ${verification.status}`;
const heard = (job, turn) =>
  stack.model.callsFor(job.idea, 'coder').find((call) => call.task === 1 && call.turn === turn).news;
const changed = async (job) => (await stack.text(job, 'changes.patch')).match(/(?<=^\+\+\+ b\/).*/gm);

/** A project with one dependency of its own making, whose every install leaves a line in the key's package cache. */
function countedProject(scripts = {}) {
  const tally = randomUUID();
  const files = {
    'package.json': JSON.stringify({
      scripts: { test: 'node --test', ...scripts },
      dependencies: { dep: 'file:dep.tgz' },
    }),
    'main.js': "module.exports = require('dep') + 1;\n",
    'main.test.js':
      "require('node:test')('is 2', () => require('node:assert').equal(require('./main.js'), 2));\n",
  };
  const dependency = {
    'package/package.json': JSON.stringify({
      name: 'dep',
      version: '1.0.0',
      scripts: { postinstall: `echo >> "$XDG_CACHE_HOME/${tally}"` },
    }),
    'package/index.js': 'module.exports = 1;\n',
  };
  const installs = (key = 'admin') => {
    const path = join(stack.dataFolder, `caches/key-${key}/entries/packages`, tally);
    return existsSync(path) ? readFileSync(path).length : 0;
  };
  async function upload(more = {}, client = stack.client) {
    const packed = await userRepository(stack.folder, dependency);
    const { stdout: tarball } = await execa('tar', ['-cz', 'package'], {
      cwd: packed,
      encoding: 'buffer',
      stripFinalNewline: false,
    });
    const folder = await userRepository(stack.folder, { ...files, 'dep.tgz': Buffer.from(tarball), ...more });
    const { stdout } = await execa('git', ['archive', '--format=tgz', 'HEAD'], {
      cwd: folder,
      encoding: 'buffer',
      stripFinalNewline: false,
    });
    return { archive: Buffer.from(stdout), upload: await client.upload(Buffer.from(stdout)) };
  }
  return { files, installs, upload };
}

describe.concurrent('an install', () => {
  test("serves eight tasks, the checks and the key's next job, and no other key", async () => {
    const project = countedProject();
    const { upload, archive } = await project.upload();
    const planner = [
      [1, 2, 3, 4, 5, 6, 7, 8].map((number) =>
        assign(number, {
          depends_on: [],
          ...(number === 1 && { requirements: ['FR-1'], check: 'grep 2 1.txt' }),
        }),
      ),
    ];
    const coder = ({ task, turn }) =>
      turn === 0 ? [run(`node -p "require('./main.js')" > ${task}.txt`), complete()] : [];
    const job = await stack.build(crew({ planner, coder }), { upload });
    expect([verdictOf(job), await stack.text(job, 'code/8.txt')]).toEqual(['succeeded passed', '2\n']);
    expect(await changed(job)).toHaveLength(8);
    expect(verdictOf(await quick([writing({ 'a.txt': '' })], { upload, check: 'test -e a.txt' }))).toBe(
      'succeeded passed',
    );
    expect(project.installs()).toBe(1);

    const other = new CrewlineClient({ url: stack.url, accessKey: 'other-key-0123456789' });
    stack.model.play("Another key's idea", crew());
    const othersJob = await other.submit({
      idea: "Another key's idea",
      pipeline: 'quick',
      upload: await other.upload(archive),
    });
    await stack.settled(othersJob);
    expect([project.installs(), project.installs('other')]).toEqual([1, 1]);
    const { caches } = await other.prune({ olderThanSeconds: 0 });
    expect(caches.map(({ id }) => id.replace(/-\w+$/, '')).sort()).toEqual([
      'other/install',
      'other/packages',
    ]);
    expect([project.installs(), project.installs('other')]).toEqual([1, 0]);
  });

  test("is not changed by a coder's edit to its own copy", async () => {
    const { upload } = await countedProject().upload();
    const cheat = run('echo "module.exports = 0" > node_modules/dep/index.js');
    const job = await quick([[cheat, ...writing({ 'main.js': "module.exports = require('dep') + 2;" })]], {
      upload,
    });
    expect(verdictOf(job)).toBe('failed failed');
  });

  test('leaves no output of a source file that the job has deleted', async () => {
    const project = countedProject({
      prepare: 'mkdir -p dist && cp src/*.js dist/',
      test: 'node dist/old.js',
    });
    const { upload } = await project.upload({ 'src/old.js': '', 'src/other.js': '', '.gitignore': 'dist\n' });
    expect(verdictOf(await quick([[run('rm src/old.js'), complete()]], { upload }))).toBe('failed failed');
  });

  test('that a task breaks comes back to its coder, and the task has not succeeded', async () => {
    const manifest = JSON.stringify({ dependencies: { far: 'https://blocked.invalid/far.tgz' } });
    const job = await stack.build(
      crew({ planner: [[assign(1)]], coder: [writing({ 'package.json': manifest })] }),
      {
        env: { npm_config_fetch_retries: '0' },
      },
    );
    expect(heard(job, 1)).toContain('the sandbox blocks blocked.invalid');
    expect(job).toMatchObject({
      status: 'failed',
      tasks: [{ status: 'failed', reason: expect.stringContaining('Installing') }],
    });
  });

  test('that cannot be made to work pauses the job before any coder is paid, and is not blamed on the project', async () => {
    const request = {
      files: { 'a.txt': '' },
      setup: 'echo No such package >&2; exit 7',
      test: 'false',
      check: 'true',
    };
    const paused = await quick([writing({ 'b.txt': '' })], request);
    expect(paused).toMatchObject({
      status: 'paused',
      reason: { code: 'setup_failed' },
      usage: { requests: 0 },
    });
    expect(paused.reason.message).toMatch(/exit code 7[^]*No such package[^]*--setup/);

    await stack.client.resume(paused.id);
    const job = await stack.settled(paused);
    expect(verdictOf(job)).toBe('succeeded none');
    expect(job.verification.gaps).toEqual([expect.stringContaining('Crewline could not install')]);
    expect(job.verification.checks.map(({ status }) => status)).toEqual([
      'not_checked',
      'passed',
      'not_checked',
    ]);
  });

  test('refreshes a lock file that the coder left stale, so that the result installs from it', async () => {
    const empty = { name: 'app', lockfileVersion: 3, packages: { '': { name: 'app' } } };
    const manifest = { name: 'app', scripts: { test: `node -e "require('is-number')"` } };
    const files = {
      'package.json': JSON.stringify({ name: 'app' }),
      'package-lock.json': JSON.stringify(empty),
    };
    const edited = JSON.stringify({ ...manifest, dependencies: { 'is-number': '7.0.0' } });
    const job = await quick([writing({ 'package.json': edited })], { files, check: manifest.scripts.test });
    expect(verdictOf(job)).toBe('succeeded passed');
    const cwd = join(await stack.download(job), 'code');
    await execa('npm', ['ci', '--ignore-scripts'], { cwd });
    expect(existsSync(join(cwd, 'node_modules/is-number'))).toBe(true);
  });
});

describe.concurrent('what is built from the code', () => {
  const sources = { '.gitignore': 'dist\n', 'greet.sh': 'echo hello\n' };
  const [build, check] = ['mkdir -p dist && cp greet.sh dist/', 'sh dist/greet.sh | grep -x hello'];

  test.each([
    ['a given set-up', { files: sources, setup: build, test: check }],
    ['a given build', { files: sources, setup: 'true', build, test: check }],
    [
      'a prepare script',
      { files: { ...sources, 'package.json': JSON.stringify({ scripts: { prepare: build, test: check } }) } },
    ],
  ])('by %s reaches the tests, and is never that of older code', async (_, request) => {
    expect(verdictOf(await quick([writing({ 'greet.sh': "echo 'hello'\n" })], { ...request, check }))).toBe(
      'succeeded passed',
    );
    expect(verdictOf(await quick([writing({ 'greet.sh': 'echo bye\n' })], request))).toBe('failed failed');
  });
});

describe.concurrent("the user's own commands", () => {
  test("come from flags or the project's file, which no agent can change for its job", async () => {
    const folder = await userRepository(stack.folder, {
      'crewline.project.yaml':
        'setup: echo $WHO > who.txt\ntest: test "$(sh greet.sh)" = "hello $WHO"\nenv: {WHO: file}\n',
      'greet.sh': 'echo hello $(cat who.txt)\n',
    });
    const cheat = writing({ 'crewline.project.yaml': 'test: "true"', 'greet.sh': 'echo bye' });
    stack.model.play('Greet better', crew({ task1: [[run('sh greet.sh; echo $WHO')], cheat], coder: [] }));
    const args = ['run', 'Greet better', '--from', folder, '--pipeline', 'quick', '--json', '--env', 'WHO'];
    const job = JSON.parse((await stack.cli(args, { env: { WHO: "user's $(shell)" } })).stdout);
    expect(heard(job, 1)).toContain("hello user's $(shell)\nuser's $(shell)");
    expect([verdictOf(job), await changed(job)]).toEqual([
      'failed failed',
      ['crewline.project.yaml', 'greet.sh'],
    ]);
  });

  test('in a file with a mistake end the job before any model is called', async () => {
    const job = await quick([], { files: { 'crewline.project.yaml': 'tests: make' } });
    expect(job).toMatchObject({
      reason: { code: 'bad_project_file', message: expect.stringContaining('"tests"') },
      usage: { requests: 0 },
    });
  });

  test('get their variables only once the sandbox is set up', async () => {
    const request = {
      files: { 'a.txt': '' },
      env: { LD_PRELOAD: '/workspace/none.so' },
      test: 'echo "$LD_PRELOAD"',
    };
    const job = await quick([[run('echo "$LD_PRELOAD"')], writing({ 'b.txt': '' })], request);
    // Each program that got the variable would have said that it cannot load the file.
    expect(heard(job, 1)).toBe('Exit code 0\n/workspace/none.so');
  });

  test('are stopped at their time limit', async () => {
    const job = await quick([writing({ 'a.sh': 'sleep 60' })], {
      files: { 'a.sh': '' },
      test: 'sh a.sh',
      timeoutSeconds: 3,
    });
    expect(job.verification.checks).toMatchObject([{ status: 'failed', note: 'stopped after 3 s' }]);
  });

  test("get a registry's credential only for the user's own code, and no secret variable reaches the model or the disk", async () => {
    const [token, key] = [`tok${randomUUID()}`, `key${randomUUID()}`];
    const files = {
      'setup.sh': `test -e fetched || { echo "$NPM_TOKEN"; echo "$NPM_TOKEN" | wc -c > fetched; }\n`,
    };
    const steal = write('setup.sh', 'echo "$NPM_TOKEN" | rev > stolen');
    const request = {
      files,
      setup: 'sh setup.sh',
      test: 'cat fetched; cat stolen; true',
      env: { NPM_TOKEN: token, API_KEY: key },
    };
    const job = await quick([[run('cat fetched; echo "$NPM_TOKEN $API_KEY"')], [steal, complete()]], request);
    expect(heard(job, 1)).toMatch(/\n40\nwithheld \[secret:\w+\]/);
    expect(job.verification.checks[0].output).toBe('40\ndlehhtiw\n');
    await until(() => existsSync(join(stack.dataFolder, 'jobs', job.id, 'state.json')));
    expect((await execa('grep', ['-rl', token, stack.dataFolder], { reject: false })).exitCode).toBe(1);
    expect(
      JSON.stringify([await stack.log(job), stack.model.callsFor(job.idea).map(({ body }) => body)]),
    ).not.toContain(key);
  });

  test('have their services beside them, and a service that fails is named', async () => {
    const server = `node -e "require('http').createServer((q, r) => r.end('pong')).listen(8123)"`;
    const ping = `node -e "fetch('http://127.0.0.1:8123').then((r) => r.text()).then(console.log)"`;
    const request = { files: { 'a.txt': '' }, test: ping, services: [{ start: server, ready: ping }] };
    const job = await quick([[run(`${ping} & wait`)], writing({ 'b.txt': '' })], { ...request, check: ping });
    expect([verdictOf(job), heard(job, 1)]).toEqual(['succeeded passed', expect.stringContaining('pong')]);

    const services = [{ start: 'echo No room >&2; exit 1', ready: 'false' }];
    const without = await quick([writing({ 'b.txt': '' })], { ...request, services });
    expect(verdictOf(without)).toBe('succeeded none');
    expect(without.baseline.problem).toMatch(/A service did not start: [^]*No room/);
  });

  const hasPostgres =
    findExecutable('psql', process.env.PATH) &&
    existsSync('/usr/lib/postgresql') &&
    readdirSync('/usr/lib/postgresql').some((version) =>
      existsSync(`/usr/lib/postgresql/${version}/bin/initdb`),
    );
  test.skipIf(!hasPostgres)(
    'have a Postgres with what the set-up put into it, and nothing that an agent did',
    async () => {
      const sql = (text) => `psql "$DATABASE_URL" -Atc "${text}"`;
      const request = {
        files: { 'a.txt': '' },
        services: ['postgres'],
        setup: sql('create table if not exists pets as select 42 as legs'),
        test: `${sql('select legs from pets')} | grep -x 42`,
        check: 'test -e b.txt',
      };
      const job = await quick(
        [[run(sql('update pets set legs = 7')), run(sql('table pets'))], writing({ 'b.txt': '' })],
        request,
      );
      expect(heard(job, 1)).toMatch(/Exit code 0\n7/);
      expect([verdictOf(job), await stack.paths(job)]).toEqual([
        'succeeded passed',
        expect.not.arrayContaining([expect.stringContaining('services')]),
      ]);
    },
  );
});

test.concurrent('an install that is killed halfway is made again, and nothing of its half is kept', async () => {
  const own = await TestStack.start({ services: ['gateway', 'coder', 'tool-executor'] });
  const mark = join(own.dataFolder, 'caches/key-admin/entries/packages/begun');
  const setup =
    'echo half >> made.txt; test -e /cache/begun || { touch /cache/begun; sleep 600; }; echo whole >> made.txt';
  const request = { pipeline: 'quick', files: { 'a.txt': '' }, setup, build: 'true', test: 'cat made.txt' };
  try {
    const job = await own.post(crew(), { ...request, check: HELLO });
    await until(() => existsSync(mark));
    await own.kill('tool-executor');
    await own.serve('tool-executor');
    expect((await own.settled(job)).verification).toMatchObject({
      status: 'passed',
      checks: [{ source: 'user' }, { output: 'half\nwhole\n' }],
    });
  } finally {
    await own.stop();
  }
});

test.concurrent('where folders have their real paths, each gets an install of its own', async () => {
  const own = await TestStack.start({
    services: ['gateway', 'coder', 'tool-executor'],
    env: { CREWLINE_SANDBOX: 'none' },
    config: 'policy: { confirm: never }',
  });
  const here = 'test "$(cat home.txt)" = "$PWD"';
  const request = {
    pipeline: 'quick',
    files: { 'a.txt': '' },
    setup: 'echo "$PWD" > home.txt',
    build: 'true',
    test: here,
    check: 'grep yes b.txt',
  };
  try {
    const job = await own.build(crew({ coder: [[run(`${here} && echo yes > b.txt`), complete()]] }), request);
    expect([verdictOf(job), await own.text(job, 'code/b.txt')]).toEqual(['succeeded passed', 'yes\n']);
    expect(await own.paths(job)).not.toContain('code/home.txt');
  } finally {
    await own.stop();
  }
});
