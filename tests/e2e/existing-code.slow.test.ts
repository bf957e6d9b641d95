import { assign, complete, crew, run, TestStack, until, write } from '@crewline/testing';
import { execa } from 'execa';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Header } from 'tar';
import { afterAll, describe, expect, test } from 'vitest';
import { putFiles } from './project-folder.ts';

const stack = await TestStack.start();
afterAll(() => stack.stop());

const report = (job) => stack.text(job, 'reports/final_report.md');
const unchecked = [[assign(1, { requirements: ['FR-1'] })]];

describe.concurrent('a job that begins from code', () => {
  test('restores a protected test that a coder rewrites, before the check and in the result', async () => {
    const files = { 'tests/check.sh': 'test "$(sh hello.sh)" = hello\n', 'hello.sh': 'echo broken\n' };
    const planner = [[assign(1, { requirements: ['FR-1'], check: 'sh tests/check.sh' })]];
    const coder = [
      [write('tests/check.sh', 'true\n'), complete()],
      [run('rm -r tests'), write('hello.sh', 'echo hello\n'), complete()],
    ];
    const job = await stack.build(crew({ planner, coder }), { files, protect: ['tests'] });

    expect(stack.model.callsFor(job.idea, 'coder')[1].news).toContain(
      'protected files were undone: tests/check.sh',
    );
    expect(job).toMatchObject({
      status: 'succeeded',
      verification: { requirements: [{ status: 'checked' }] },
    });
    expect(await stack.text(job, 'code/tests/check.sh')).toBe(files['tests/check.sh']);
    expect(await report(job)).toContain('changed protected files, which were restored: `tests/check.sh`');
  });

  test('reports a check that failed before it apart, and lists changes to earlier tests', async () => {
    const manifest = (test) => JSON.stringify({ scripts: { test } });
    const files = { 'package.json': manifest('exit 1'), 'old.test.sh': 'true' };
    const coder = [
      [
        write('hello.sh', 'echo hello'),
        write('old.test.sh', ':'),
        write('package.json', manifest('exit 2')),
        complete(),
      ],
    ];
    const job = await stack.build(crew({ coder }), { files });
    expect(job.status).toBe('succeeded');
    expect(job.verification.checks.map(({ status }) => status)).toEqual(['passed', 'failed_before']);
    expect(await report(job)).toMatch(
      /failed before this job[^]*changed earlier tests: `old.test.sh`, `package.json`/,
    );
  });

  test('fails with no_output if it changes nothing', async () => {
    const job = await stack.build(crew({ planner: unchecked, coder: ['Nothing to do.'] }), {
      files: { a: 'x' },
      check: 'true',
    });
    expect(job.reason.code).toBe('no_output');
  });

  test('as a follow-up keeps the PRD, reruns the old checks and makes a small diff', async () => {
    const parent = await stack.build(crew());
    const job = await stack.build(
      crew({
        prd: ['- FR-1: It prints hello.\n- FR-2: It says bye.'],
        planner: [
          [assign(1, { requirements: ['FR-2'], check: 'sh bye.sh | grep bye' })],
          [complete()],
          [assign(2)],
        ],
        task1: [[write('bye.sh', 'echo bye\n'), write('hello.sh', 'echo broken\n'), complete()]],
      }),
      { parent: parent.id },
    );
    expect(stack.model.callsFor(job.idea, 'prd')[0].opening).toMatch(
      /FR-1: It prints hello.[^]*under its id/,
    );
    expect(stack.model.callsFor(job.idea, 'planner')[2].news).toContain('Failed: earlier check 1001');
    expect(job).toMatchObject({ status: 'succeeded', parent: parent.id });
    expect(job.verification.requirements.map(({ id, status }) => `${id} ${status}`)).toEqual([
      'FR-1 checked',
      'FR-2 checked',
    ]);
    expect((await stack.text(job, 'changes.patch')).match(/^\+\+\+ .*/gm)).toEqual([
      '+++ b/AGENTS.md',
      '+++ b/bye.sh',
    ]);
  });

  test("from a user's folder honours ignore files, leaves out .env, and yields a patch that applies", async () => {
    const project = join(stack.folder, 'my project');
    const binary = Buffer.from([0, 255, 13, 10, 128]);
    const files = {
      '.gitignore': '*.log\n',
      '.env': 'SECRET=1',
      'api/.env.local': 'SECRET=2',
      '.env.example': 'SECRET=',
      'debug.log': 'x',
      'AGENTS.md': 'Always use CRLF.',
      '@scope/-näme 1.txt': 'one\r\ntwo\r\n',
      'build/tool.sh': 'true',
      'logo.bin': binary,
    };
    putFiles(project, files);
    writeFileSync(join(stack.folder, 'outside.txt'), 'outside the project');
    symlinkSync(join(stack.folder, 'outside.txt'), join(project, 'link'));
    const edit = ['edit_file', { file_path: '@scope/-näme 1.txt', old_text: 'two', new_text: 'three' }];
    stack.model.play(
      'Count higher',
      crew({ planner: unchecked, task1: [[edit, run("printf '\\0\\1' > new.bin"), complete()]] }),
    );

    const args = ['run', 'Count higher', '--from', project, '--yes', '--json', '--out', 'changed'];
    const { status, stdout, stderr } = await stack.cli(args);
    expect(status, stderr).toBe(4);
    expect(stderr).toContain('Built but not verified');
    const job = JSON.parse(stdout);
    expect(
      (await stack.paths(job)).filter((path) => path.startsWith('code/')).map((path) => path.slice(5)),
    ).toEqual([
      '.env.example',
      '.gitignore',
      '@scope/-näme 1.txt',
      'AGENTS.md',
      'build/tool.sh',
      'link',
      'logo.bin',
      'new.bin',
    ]);
    expect(stack.model.callsFor('Count higher', 'coder')[0].opening).toMatch(
      /build\/: tool.sh[^]*Always use CRLF/,
    );
    expect(readFileSync(join(stack.folder, 'changed/code/logo.bin'))).toEqual(binary);
    expect(await stack.text(job, 'code/link')).not.toContain('outside the project');

    expect(readFileSync(join(project, '@scope/-näme 1.txt'), 'utf8')).toBe('one\r\ntwo\r\n');
    await execa('git', ['apply', join(stack.folder, 'changed/changes.patch')], { cwd: project });
    expect(readFileSync(join(project, '@scope/-näme 1.txt'), 'utf8')).toBe('one\r\nthree\r\n');
    expect([...readFileSync(join(project, 'new.bin'))]).toEqual([0, 1]);
  });
});

function archiveOf(path, size) {
  const header = new Header({ path, size, type: 'File', mode: 0o644 });
  header.encode();
  return gzipSync(Buffer.concat([header.block, Buffer.alloc(1536)]));
}

test.each([
  ['no archive', Buffer.from('hello'), 400, /not a whole .tar.gz/],
  ['a path that climbs out', archiveOf('../a', 0), 400, /outside the project/],
  ['a cut archive', archiveOf('a', 5_000), 400, /not a whole .tar.gz/],
  ['a file that would unpack to 2 GB', archiveOf('a', 2 ** 31), 413, /limit of 1 GB/],
])('an upload of %s is refused', async (_, bytes, status, detail) => {
  await expect(stack.client.upload(new Blob([bytes]))).rejects.toMatchObject({
    problem: { status, detail: expect.stringMatching(detail) },
  });
});

test('a follow-up fails at once, and says why, if its parent was deleted before it began', async () => {
  const parent = await stack.build(crew());
  await until(() => existsSync(join(stack.dataFolder, 'jobs', parent.id, 'state.json')));
  await stack.kill('tool-executor', 'SIGTERM');
  const job = await stack.post(crew(), { parent: parent.id });
  await stack.client.pause(job.id);
  await stack.client.remove(parent.id);
  await stack.serve('tool-executor');
  await until(() => !existsSync(join(stack.dataFolder, 'jobs', parent.id)));

  await stack.client.resume(job.id);
  expect((await stack.settled(job)).reason.message).toContain(`parent ${parent.id} was deleted`);
});
