import { assign, complete, crew, HELLO, run, TestStack, until, write } from '@crewline/testing';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { git, userRepository } from './project-folder.ts';

const stack = await TestStack.start({ config: 'prices: { coder: { input: 0, output: 0 } }' });
afterAll(() => stack.stop());

// With a check of the user's, no coder is asked for evidence.
const quick = (coder, request = {}) =>
  stack.build(crew({ coder }), { pipeline: 'quick', check: 'true', ...request });
const codeOf = async (job) =>
  (await stack.paths(job))
    .flatMap((path) => (/^code\/(?!README|AGENTS)/.test(path) ? [path.slice(5)] : []))
    .sort();
const touch = (...paths) =>
  run(paths.map((path) => `mkdir -p "$(dirname '${path}')" && echo 1 > '${path}'`).join(' && '));

describe.concurrent("a coder's files", () => {
  test('are delivered whatever their folder is called, and only real build output is not', async () => {
    const written = ['build/release.sh', 'src/build/steps.js', 'test/fixtures/node_modules/m/index.js'];
    const byCommand = ['app/coverage/page.js', 'src/target/a.rs', 'src/venv/create.py', 'web/Makefile'];
    const output = [
      'dist/a.js',
      'web/build/a.js',
      'env/pyvenv.cfg',
      'env/lib/a.py',
      'node_modules/a/index.js',
      'src/a.pyc',
    ];
    const job = await quick([
      [...written.map((path) => write(path, '1')), touch(...byCommand, ...output), complete()],
    ]);

    expect(await codeOf(job)).toEqual([...written, ...byCommand].sort());
    expect(job.leftOut.map(({ path }) => path).sort()).toEqual(['dist/', 'env/', 'web/build/']);
    expect(stack.model.callsFor(job.idea)).toHaveLength(1);
  });

  test('join a folder of that name which the project tracks', async () => {
    const job = await quick([[run('mv build/a.js build/b.js'), complete()]], {
      files: { 'build/a.js': '1' },
    });
    expect(await codeOf(job)).toEqual(['build/b.js']);
  });

  test.each([
    ['write_file', write('web/lib/money.js', '1'), 'web/lib/money.js (.gitignore ignores lib/)'],
    ['a command', touch('web/lib/money.js'), 'web/lib/money.js (.gitignore ignores lib/)'],
    [
      'write_file, among packages',
      write('node_modules/money.js', '1'),
      'node_modules/money.js (among installed',
    ],
  ])('that %s puts where git ignores them are named at once, and in the report', async (_, call, line) => {
    const job = await quick([[call, write('a.js', '1'), complete()]], { files: { '.gitignore': 'lib/\n' } });
    expect(stack.model.callsFor(job.idea)[1].news).toContain(line);
    expect(job.leftOut).toEqual([{ path: line.split(' ')[0], reason: expect.any(String) }]);
    expect(await stack.text(job, 'reports/final_report.md')).toMatch(/## Not delivered\n\n- `\S+money.js`/);
    expect((await stack.cli(['status', job.id])).stdout).toContain(`Not delivered: ${line}`);
  });

  test('that it then lets in are delivered, and no longer reported', async () => {
    const coder = [
      [write('web/lib/money.js', '1'), complete()],
      [write('web/.gitignore', '!lib/\n'), complete()],
    ];
    const job = await quick(coder, { files: { '.gitignore': 'lib/\n' } });
    expect([await codeOf(job), job.leftOut]).toEqual([
      ['.gitignore', 'web/.gitignore', 'web/lib/money.js'],
      [],
    ]);
  });

  test('whose name git refuses are reported', async () => {
    const job = await quick([[touch('git~1/a.js', 'b.js'), complete()]]);
    expect(job.leftOut).toEqual([
      { path: 'git~1/a.js', reason: expect.stringContaining('refuses its name') },
    ]);
  });
});

describe.concurrent('a saved result', () => {
  test('keeps a name that is not UTF-8, a link to an absolute path, and its line endings', async () => {
    const make = run(
      "printf x > \"$(printf 'caf\\351.txt')\" && ln -s /etc/hostname host && printf 'a\\n' > a.bat",
    );
    const job = await quick([[make, write('.gitattributes', '*.bat eol=crlf\n'), complete()]]);
    const { status, stderr } = await stack.cli(['get', job.id, '--out', job.id]);
    expect(status, stderr).toBe(0);

    const code = join(stack.folder, job.id, 'code');
    expect(readFileSync(Buffer.from(`${code}/caf\xe9.txt`, 'latin1'), 'utf8')).toBe('x');
    expect(readlinkSync(join(code, 'host'))).toBe('/etc/hostname');
    expect(readFileSync(join(code, 'a.bat'), 'utf8')).toBe('a\n');
    expect(await git(code, 'status', '--porcelain')).toBe('');
  });

  test("moves an earlier result's patch aside", async () => {
    const out = join(stack.folder, 'used twice');
    mkdirSync(out);
    writeFileSync(join(out, 'changes.patch'), 'old');
    await stack.cli(['get', (await quick([[write('a.js', '1'), complete()]])).id, '--out', out]);
    const aside = readdirSync(out).find((name) => name.startsWith('previous-'));
    expect(existsSync(join(out, 'changes.patch'))).toBe(false);
    expect(readFileSync(join(out, aside, 'changes.patch'), 'utf8')).toBe('old');
  });

  test("of run --from . leaves nothing for git to pick up, and the user's links as they were", async () => {
    const project = await userRepository(stack.folder, { 'a.js': '1' });
    symlinkSync('/etc/hostname', join(project, 'absolute'));
    symlinkSync('../outside', join(project, 'above'));
    await git(project, 'add', '.');
    await git(project, 'commit', '--message=Link');
    stack.model.play('Keep my links', crew({ coder: [[write('b.js', '1'), complete()]] }));
    const { stdout } = await stack.cli(
      ['run', 'Keep my links', '--from', '.', '--pipeline', 'quick', '--yes'],
      { cwd: project },
    );

    const code = join(project, /^Result: (.*)/m.exec(stdout)[1], 'code');
    expect(['absolute', 'above'].map((name) => readlinkSync(join(code, name)))).toEqual([
      '/etc/hostname',
      '../outside',
    ]);
    expect(await git(project, 'status', '--porcelain')).toBe('');
  });

  test("holds none of a model's terminal escapes or direction marks, outside the code", async () => {
    const nasty = 'Plain\x1b[2J\x1b]0;title\x07 \u202etxet\x9b';
    const job = await stack.build(
      crew({
        clarifier: [[complete(`# ${nasty}\n## Purpose\n${nasty}`)]],
        prd: [[complete(`- FR-1: ${nasty}`)]],
        planner: [[assign(1, { task_title: nasty, task_description: nasty, requirements: ['FR-1'] })]],
        coder: [[write('a.sh', 'true'), complete(nasty)]],
      }),
    );
    const out = await stack.download(job);
    const reports = readdirSync(join(out, 'reports')).map((name) => `reports/${name}`);
    const texts = [...reports, 'message_bus_log.md', 'code/README.md'].map((path) =>
      readFileSync(join(out, path), 'utf8'),
    );
    for (const text of [...texts, await git(join(out, 'code'), 'log')]) {
      expect(text).toContain('Plain txet');
      expect(text).not.toMatch(/[^\P{Cc}\n\t]|\u202e/u);
    }
  });
});

test("a new project's follow-up lists the files of its patch, and on request those of the whole line", async () => {
  const adding = (name) => crew({ coder: [[write(name, 'text\n'), complete()]] });
  const first = await stack.build(adding('first.txt'), { pipeline: 'quick' });
  const second = await stack.build(adding('second.txt'), { parent: first.id });
  const paths = async (query?) =>
    (await stack.client.changes(second.id, query)).items.map(({ path }) => path);
  expect(await paths()).toEqual(['second.txt']);
  expect(await paths({ since: 'start' })).toEqual(expect.arrayContaining(['first.txt', 'second.txt']));
});

test("a follow-up keeps its parent's pipeline and budget, unless it names others", async () => {
  const parent = await quick([[write('a.js', '1'), complete()]], { budget: { tokens: 9_000, usd: 2 } });
  expect(await stack.build(crew(), { parent: parent.id })).toMatchObject({
    pipeline: 'quick',
    budget: { tokens: 9_000, usd: 2 },
  });
  const other = await stack.build(crew(), {
    parent: parent.id,
    pipeline: 'default',
    budget: { tokens: 90_000 },
  });
  expect(other).toMatchObject({ pipeline: 'default', budget: { tokens: 90_000, usd: 2 } });
});

test.concurrent.each(['quick', 'default'])(
  'a steering note during the final checks of %s is acted on',
  async (pipeline) => {
    const planner = ({ turn, news }) =>
      turn === 0
        ? [assign(1, { requirements: ['FR-1'], check: HELLO })]
        : news.includes('Use tabs')
          ? [assign(2)]
          : [complete()];
    const task2 = ({ opening }) => [write('heard.txt', String(opening.includes('Use tabs'))), complete()];
    // The final checks wait for a file that only the test makes. A task's check, which has no guides yet, does not.
    const check = 'test ! -e AGENTS.md || until test -e /cache/go-$NAME; do sleep 0.05; done';
    const job = await stack.post(crew({ planner, task2 }), {
      pipeline,
      check,
      env: { NAME: pipeline },
    });
    await until(async () => (await stack.log(job)).some(({ metadata }) => metadata.event === 'verifying'));
    await stack.client.steer(job.id, 'Use tabs');
    const cache = join(stack.dataFolder, 'caches/key-admin/entries/packages');
    await until(() => existsSync(cache));
    writeFileSync(join(cache, `go-${pipeline}`), '');

    expect(await stack.settled(job)).toMatchObject({
      status: 'succeeded',
      verification: { status: 'passed' },
    });
    expect(await stack.text(job, 'code/heard.txt')).toBe('true');
  },
);
