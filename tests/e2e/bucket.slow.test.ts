// Gateways and executors that share only Redis and a bucket.
import { serviceNames } from '@crewline/contracts';
import { keys } from '@crewline/runtime';
import {
  assign,
  complete,
  crew,
  HELLO,
  latch,
  run,
  runCli,
  TestBucket,
  TestStack,
  until,
  write,
} from '@crewline/testing';
import { lock } from '@crewline/workspace';
import { execa } from 'execa';
import { Redis } from 'ioredis';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

const WITHOUT_EXECUTOR = serviceNames.filter((name) => name !== 'tool-executor');

async function start(options = {}) {
  const stack = await TestStack.start({ store: 'bucket', services: WITHOUT_EXECUTOR, ...options });
  onTestFinished(() => stack.stop());
  return stack;
}

async function addExecutor(stack, name, env = {}) {
  const disk = join(stack.folder, name);
  const started = await stack.serve('tool-executor', { CREWLINE_DATA_DIR: disk, ...env });
  // SIGINT frees its steps at once, where a kill would have the test wait for their locks.
  const lose = () => started.stop('SIGINT').then(() => rmSync(disk, { recursive: true }));
  return { disk, started, lose };
}

const outcome = ({ status, reason, verification }) => [status, reason, verification.status];
const VERIFIED = ['succeeded', null, 'passed'];
const isArchived = async (stack, job) => (await stack.log(job)).at(-1).metadata.event === 'job_ended';

test('a folder is made again, with all that its agent did, each time that its executor and disk are lost', async () => {
  const stack = await start();
  let executor = await addExecutor(stack, 'disk');
  const turns = [
    [
      write('hello.sh', 'echo hello\n'),
      write('kept.log', 'ignored, but written'),
      write('.gitignore', '*.log\n'),
    ],
    [
      run(
        "rm old.txt; printf '\\377\\0' > bytes; ln -s bytes link; chmod +x hello.sh; echo gone > made.log; " +
          'git init -q nested; echo inner > nested/file',
      ),
      write('late.txt', 'after the scan'),
    ],
    [run('ls -F; cat kept.log late.txt nested/file; od -An -tx1 link; git status --short')],
    [run('rm kept.log'), complete()],
  ];
  async function coder({ turn }) {
    await executor.lose();
    executor = await addExecutor(stack, 'disk');
    return turns[turn] ?? [complete()];
  }
  const job = await stack.build(crew({ coder }), { files: { 'old.txt': 'Old.', 'given.txt': 'Kept.' } });

  expect(outcome(job)).toEqual(VERIFIED);
  const { news } = stack.model.callsFor(job.idea, 'coder')[3];
  expect(news).toContain('bytes\ngiven.txt\nhello.sh*\nkept.log\nlate.txt\nlink@\nnested/\n');
  expect(news).toContain('ignored, but writtenafter the scaninner\n ff 00\n D old.txt\n?? .gitignore');
  expect(news).toContain('Your folder was made again');
  const { stdout } = await execa('git', ['ls-files'], { cwd: join(await stack.download(job), 'code') });
  expect(stdout.split('\n')).toEqual([
    '.gitignore',
    'bytes',
    'given.txt',
    'hello.sh',
    'late.txt',
    'link',
    'nested/file',
  ]);
});

test('steps stay with their folders, and a follow-up, a retry and a deletion work from any machine', async () => {
  const stack = await start();
  const executors = [await addExecutor(stack, 'one'), await addExecutor(stack, 'two')];
  const planner = [
    [1, 2, 3, 4].map((number) => assign(number, { depends_on: [], requirements: ['FR-1'], check: HELLO })),
  ];
  const coder = ({ task, turn }) =>
    [
      [write('hello.sh', 'echo hello\n'), write('.gitignore', '*.log\n'), run('echo here > only.log')],
      [run('sleep 0.2')],
      [run(`cp only.log part${task}.txt`)],
    ][turn] ?? [complete()];
  const first = await stack.build(crew({ planner, coder }));
  expect(outcome(first)).toEqual(VERIFIED);
  for (const task of [1, 2, 3, 4]) expect(await stack.text(first, `code/part${task}.txt`)).toBe('here\n');

  await until(() => isArchived(stack, first));
  await Promise.all(executors.map(({ lose }) => lose()));
  await addExecutor(stack, 'three');
  const change = [[write('hello.sh', 'echo hello; echo again >&2\n'), complete()]];
  const check = `${HELLO} && sh hello.sh 2>&1 | grep -q again`;
  const second = await stack.build(
    crew({ planner: [[assign(1, { requirements: ['FR-1'], check })]], coder: change }),
    {
      parent: first.id,
    },
  );
  expect(outcome(second)).toEqual(VERIFIED);

  await stack.client.remove(first.id);
  const third = await stack.client.retry(second.id, { fromPhase: 'planner' });
  expect(outcome(await stack.settled(third))).toEqual(VERIFIED);
  expect(await stack.text(third, 'code/part4.txt')).toBe('here\n');
  await expect(stack.client.job(first.id)).rejects.toMatchObject({ problem: { status: 404 } });
  expect(existsSync(join(stack.dataFolder, 'jobs'))).toBe(false);
});

test('a merge that moves to another executor meets a main that has moved, and a conversation keeps what it wrote', async () => {
  const stack = await start({
    config: 'agents: { scribe: { prompt: Take notes., tools: [write_file, run_command] } }',
  });
  const first = await addExecutor(stack, 'one');
  const planner = [
    [1, 2].map((number) => assign(number, { depends_on: [], requirements: ['FR-1'], check: HELLO })),
  ];
  const mayEnd = latch();
  const coder = async ({ task, turn }) =>
    turn === 0
      ? [write('hello.sh', 'echo hello\n'), write(`build/part${task}.txt`, 'New.')]
      : (task === 2 && (await mayEnd), [complete()]);
  const job = await stack.post(crew({ planner, coder }));
  const turns = [
    [write('dist/notes.txt', 'Noted.'), run('echo more > made.txt')],
    'Done.',
    [run('cat dist/notes.txt made.txt')],
  ];
  stack.model.play('Take notes', ({ turn, news }) => turns[turn] ?? news);
  const { id } = await stack.client.conversations.start({ agent: 'scribe', text: 'Take notes' });
  await stack.client.conversations.get(id, { wait: 300 });
  await until(async () => (await stack.client.job(job.id)).tasks[0]?.status === 'succeeded');

  // A merge takes main's lock, so holding that keeps the step from its end.
  using _ = await lock(join(first.disk, 'copies/jobs', job.id, 'repository.git/main.flock'));
  mayEnd.open();
  await until(async () => (await stack.client.job(job.id)).tasks[1].checkResult);
  await first.started.stop('SIGKILL');
  await addExecutor(stack, 'two');
  expect(outcome(await stack.settled(job))).toEqual(VERIFIED);
  expect(await stack.paths(job)).toEqual(
    expect.arrayContaining(['code/build/part1.txt', 'code/build/part2.txt']),
  );
  expect((await stack.client.conversations.say(id, 'Read them', { wait: 300 })).answer).toContain(
    'Noted.more',
  );
});

test('while the store is away a job says so, new work is refused, and a finished command is not run again', async () => {
  const stack = await start();
  const { disk } = await addExecutor(stack, 'disk');
  const command = 'echo once >> ledger; touch started; until [ -e go ]; do sleep 0.05; done; rm go started';
  const job = await stack.post(crew({ coder: [[write('hello.sh', 'echo hello\n'), run(command)]] }));
  const folder = join(disk, 'copies/jobs', job.id, 'scratch/task-1');
  await until(() => existsSync(join(folder, 'started')));
  const redis = new Redis(stack.redis.url);
  await until(async () => (await redis.zcard(keys.diskSteps)) === 1).finally(() => redis.disconnect());
  await stack.bucket.kill();
  writeFileSync(join(folder, 'go'), '');

  const reason = await until(async () => (await stack.client.job(job.id)).reason);
  expect(reason).toEqual({
    code: 'storage_missing',
    message: expect.stringMatching(/s3:.* does not answer/),
  });
  const posted = await fetch(`${stack.url}/v1/jobs`, {
    method: 'POST',
    headers: { ...stack.headers, 'content-type': 'application/json' },
    body: '{"idea":"More."}',
  });
  expect(posted.status).toBe(503);
  await stack.bucket.launch();
  expect(outcome(await stack.settled(job))).toEqual(VERIFIED);
  expect(await stack.text(job, 'code/ledger')).toBe('once\n');
  expect(JSON.stringify(await stack.log(job))).not.toContain('Interrupted');
});

test("a person's folder is worked on by the executor that has it, and waits for that one", async () => {
  const stack = await start({ config: 'folders: { desk: ./desk }' });
  mkdirSync(join(stack.folder, 'desk'));
  writeFileSync(join(stack.folder, 'desk/note.txt'), 'A note.');
  for (const name of ['one', 'two']) await addExecutor(stack, name, { CREWLINE_CONFIG: '/dev/null' });
  const owner = await addExecutor(stack, 'three');
  stack.model.play('Tidy', ({ turn }) => (turn % 2 === 0 ? [['mkdir', { path: `made-${turn}` }]] : 'Done.'));
  const { id } = await stack.client.conversations.start({ agent: 'desktop', folder: 'desk' });
  const conversation = () => stack.client.conversations.get(id);
  const hasAnswered = async () => (await conversation()).status === 'idle';

  await stack.client.conversations.say(id, 'Tidy up.');
  await until(hasAnswered);
  await owner.started.stop('SIGINT');
  await stack.client.conversations.say(id, 'Tidy more.');
  expect((await until(async () => (await conversation()).reason)).message).toMatch(
    /has this folder is not running/,
  );
  rmSync(join(owner.disk, 'copies'), { recursive: true });
  await addExecutor(stack, 'three');
  await until(hasAnswered);
  expect(readdirSync(join(stack.folder, 'desk'))).toEqual(['made-0', 'made-2', 'note.txt']);
});

test('move-store brings finished and open jobs into a bucket, and the old folder is refused afterwards', async () => {
  const [stack, bucket] = [
    await start({ store: 'folder', services: serviceNames }),
    await TestBucket.start(),
  ];
  onTestFinished(() => bucket.stop());
  const finished = await stack.build(crew(), { files: { 'given.txt': 'Kept.' } });
  const [log, paths] = [await stack.log(finished), await stack.paths(finished)];
  const isMoved = latch();
  const coder = async ({ turn }) =>
    turn === 0 ? [run("echo 'echo hello' > hello.sh")] : (await isMoved, [complete()]);
  const open = await stack.post(crew({ coder }), { files: { 'given.txt': 'Also kept.' } });
  await until(() => stack.model.callsFor(open.idea, 'coder').length === 2);

  const env = { ...stack.env, ...bucket.env() };
  const cli = (...args) => runCli(args, { env, cwd: stack.folder });
  await Promise.all([stack.kill('gateway', 'SIGINT'), stack.kill('tool-executor', 'SIGINT')]);
  expect((await cli('serve', 'gateway')).stderr).toMatch(/store is missing.*crewline move-store/);
  expect(await cli('move-store')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Copied 2 jobs'),
  });
  expect((await cli('move-store')).stdout).toContain('is the store already');
  expect((await runCli(['serve', 'gateway'], { env: stack.env })).stderr).toMatch(/data folder is missing/);

  for (const name of ['jobs', 'uploads']) rmSync(join(stack.dataFolder, name), { recursive: true });
  stack.env = env;
  await Promise.all([stack.serve('gateway'), addExecutor(stack, 'disk')]);
  isMoved.open();
  expect(outcome(await stack.settled(open))).toEqual(VERIFIED);
  expect([await stack.log(finished), await stack.paths(finished)]).toEqual([log, paths]);
  expect(readFileSync(join(await stack.download(finished), 'code/given.txt'), 'utf8')).toBe('Kept.');
});

test('a wrong bucket, a wrong key and a store that is down each get one line', async () => {
  const stack = await start({ services: [] });
  const refusal = async (env) =>
    (await runCli(['serve', 'gateway'], { env: { ...stack.env, ...env } })).stderr;
  expect(await refusal({ CREWLINE_STORE_URL: 's3://other' })).toMatch(
    /^The store s3:..other refused the request .NoSuchBucket.*\n$/,
  );
  expect(await refusal({ AWS_SECRET_ACCESS_KEY: 'wrong-secret' })).toMatch(
    /^.*SignatureDoesNotMatch.*AWS_.*\n$/,
  );
  expect(await refusal({ CREWLINE_STORE_URL: 'https://bucket' })).toMatch(
    /^CREWLINE_STORE_URL must be s3:.*\n$/,
  );
  await stack.bucket.kill();
  expect(await refusal({})).toMatch(/^The store .* does not answer .ECONNREFUSED.*\n$/);
});
