// Redis or the data folder is wiped or swapped, before a start or under a running stack.
import {
  complete,
  crew,
  HELLO,
  freePort,
  latch,
  runCli,
  startCli,
  TestStack,
  until,
  write,
} from '@crewline/testing';
import { Redis } from 'ioredis';
import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { expectStepToWait, jobArchived } from './job-keys.ts';

const services = ['gateway', 'coder', 'tool-executor'] as const;
const [REDIS_MISSING, FOLDER_MISSING] = [/^Redis's data is missing/, /^The data folder is missing/];
const quick = { pipeline: 'quick', check: HELLO };

/** A stack with one finished job, of which Redis holds only the id, as it does after five minutes. */
async function startStack() {
  const stack = await TestStack.start({ services });
  const redis = new Redis(stack.redis.url);
  onTestFinished(async () => {
    redis.disconnect();
    await stack.stop();
  });
  const finished = await stack.build(crew(), quick);
  await jobArchived(redis, finished);
  await redis.del(`{crewline}:job:${finished.id}`, `{crewline}:log:${finished.id}`);
  return {
    stack,
    redis,
    finished,
    cli: (args, env = {}) => runCli(args, { env: { ...stack.env, CREWLINE_PORT: '0', ...env } }),
    stopServices: () => Promise.all(services.map((service) => stack.kill(service, 'SIGTERM'))),
    startServices: () => Promise.all(services.map((service) => stack.serve(service))),
    listed: async () => (await stack.client.jobs()).items.map(({ id }) => id),
    readiness: async () => (await (await fetch(`${stack.url}/readyz`)).json()).detail ?? 'ready',
    tail: async (...args) => {
      const tail = startCli(['tail', '--after', '0', ...args], { env: stack.cliEnv });
      onTestFinished(() => tail.stop());
      await tail.printed(/coder/);
      return tail;
    },
  };
}

/** A job that has written a file, and whose coder's last reply is held. */
async function jobInMidTask(stack) {
  const [reached, released] = [latch(), latch()];
  const coder = async ({ turn }) =>
    turn === 0 ? [write('hello.sh', 'echo hello\n')] : (reached.open(), await released, [complete()]);
  const job = await stack.post(crew({ coder }), quick);
  await reached;
  return { job, release: () => released.open() };
}

const problem = (status, code, detail) => ({
  problem: { status, code, detail: expect.stringMatching(detail) },
});
const reasonOf = (stack, { id }) => until(async () => (await stack.client.job(id)).reason);

function expectRefusal({ status, stderr }, cause) {
  expect(stderr).toMatch(cause);
  expect(stderr).toMatch(/^.*crewline recover.*\n$/);
  expect(status).toBe(2);
}

test('another data folder is refused at the start, and neither store of a working pair can be taken over', async () => {
  const { stack, cli, listed, finished } = await startStack();
  const elsewhere = { CREWLINE_DATA_DIR: join(stack.folder, 'elsewhere') };
  for (const service of ['tool-executor', 'gateway'])
    expectRefusal(await cli(['serve', service], elsewhere), FOLDER_MISSING);
  await stack.serve('coder', elsewhere);
  const attempts = [elsewhere, { REDIS_URL: undefined }].map(async (env) => {
    for (const command of [['recover'], ['prune', '--older-than', '0']])
      expect(await cli(command, env)).toMatchObject({
        status: 2,
        stderr: expect.stringMatching(/working with this .* and another/),
      });
  });
  await Promise.all(attempts);
  expect(await listed()).toEqual([finished.id]);
});

test('a Redis that is wiped under a running stack is named, and recover lists the finished jobs again', async () => {
  const { stack, redis, finished, cli, tail, listed, readiness } = await startStack();
  const { job, release } = await jobInMidTask(stack);
  const tails = await Promise.all([tail(), tail(job.id)]);
  await redis.flushall();
  release();

  expect(await readiness()).toMatch(REDIS_MISSING);
  for (const ask of [listed, () => stack.client.job(job.id), () => stack.client.submit({ idea: 'No' })])
    await expect(ask()).rejects.toMatchObject(problem(503, 'storage_missing', REDIS_MISSING));
  for (const { exited } of tails) expect(await exited).toBe(1);
  for (const { stderr } of tails) expect(stderr).toContain("Redis's data is missing");
  expect(await stack.text(finished, 'code/hello.sh')).toBe('echo hello\n');

  const recovered = JSON.parse((await cli(['recover', '--json'])).stdout);
  expect(recovered).toEqual({ restored: [finished.id], unfinished: [job.id], cancelled: [] });
  expect(await listed()).toEqual([finished.id]);
  expect((await stack.build(crew(), quick)).status).toBe('succeeded');
  expect((await stack.client.prune({ olderThanSeconds: 3_600 })).jobs).toEqual([]);
  await stack.client.prune({ olderThanSeconds: 0 });
  expect(existsSync(join(stack.dataFolder, 'jobs', job.id))).toBe(false);
});

test('while the data folder is away jobs wait and say why, and they go on when it is back', async () => {
  const { stack, redis, finished, tail, readiness } = await startStack();
  const port = await freePort();
  await stack.serve('tool-executor', { CREWLINE_METRICS_PORT: String(port) });
  const { job, release } = await jobInMidTask(stack);
  const following = await tail(job.id);
  renameSync(stack.dataFolder, `${stack.dataFolder}.away`);
  release();

  expect(await readiness()).toMatch(FOLDER_MISSING);
  expect(await reasonOf(stack, job)).toEqual({
    code: 'storage_missing',
    message: expect.stringMatching(FOLDER_MISSING),
  });
  await until(async () => FOLDER_MISSING.test(await (await fetch(`http://127.0.0.1:${port}/readyz`)).text()));
  expect(await following.exited).toBe(1);
  expect(following.stderr).toContain('The data folder is missing');
  expect((await stack.cli(['tail', finished.id])).stderr).toMatch(FOLDER_MISSING);
  await expectStepToWait(redis, job);

  renameSync(`${stack.dataFolder}.away`, stack.dataFolder);
  expect((await stack.settled(job)).status).toBe('succeeded');
  expect(await stack.text(job, 'code/hello.sh')).toBe('echo hello\n');
});

test("when only the jobs' folders are wiped, each job says so, and recover and prune clear them", async () => {
  const { stack, redis, finished, cli, listed } = await startStack();
  const fresh = await stack.build(crew(), quick);
  await jobArchived(redis, fresh);
  const { job, release } = await jobInMidTask(stack);
  rmSync(join(stack.dataFolder, 'jobs'), { recursive: true });
  release();

  const missing = /files are missing from the data folder/;
  expect(await reasonOf(stack, job)).toEqual({
    code: 'storage_missing',
    message: expect.stringMatching(missing),
  });
  await expectStepToWait(redis, job);
  for (const { id } of [finished, fresh]) {
    await expect(stack.client.archive(id)).rejects.toMatchObject(problem(410, 'files_missing', missing));
    expect((await stack.cli(['tail', id])).stderr).toMatch(missing);
  }
  expect((await cli(['recover'])).stdout).toContain(`Cancelled ${job.id}`);
  await jobArchived(redis, job);
  await stack.client.prune({ olderThanSeconds: 0 });
  expect(await listed()).toEqual([]);
  expect(await redis.keys(`*${finished.id}*`)).toEqual([]);
});

const wipes = [
  { store: 'Redis', cause: REDIS_MISSING, wipe: ({ redis }) => redis.flushall() },
  {
    store: 'the data folder',
    cause: FOLDER_MISSING,
    wipe: ({ stack }) => rmSync(stack.dataFolder, { recursive: true }),
  },
];

test.for(wipes)(
  'with $store wiped, a start is refused until prune has freed the rest',
  async ({ cause, wipe }) => {
    const parts = await startStack();
    const { stack, finished, cli, listed } = parts;
    await parts.stopServices();
    await wipe(parts);
    for (const command of [['serve', 'gateway'], ['serve', 'tool-executor'], ['jobs']])
      expectRefusal(await cli(command), cause);

    expect((await cli(['prune', '--older-than', '0', '--dry-run'])).stdout).toContain('Would remove 1 job');
    expect(await cli(['prune', '--older-than', '0'])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(finished.id),
    });
    await parts.startServices();
    expect(await listed()).toEqual([]);
    expect((await stack.client.messages(null)).items).toEqual([]);
    expect(existsSync(join(stack.dataFolder, 'jobs', finished.id))).toBe(false);
  },
);

test.for(wipes)(
  'with $store wiped under a running stack, prune frees the rest and work goes on',
  async ({ wipe }) => {
    const parts = await startStack();
    const { stack, finished, listed } = parts;
    const env = { CREWLINE_ACCESS_KEY: stack.accessKey };
    await wipe(parts);
    expect((await stack.cli(['prune', '--older-than', '0'], { env })).stdout).toContain(finished.id);
    const job = await stack.build(crew(), quick);
    expect(job.status).toBe('succeeded');
    expect([await listed(), readdirSync(join(stack.dataFolder, 'jobs'))]).toEqual([[job.id], [job.id]]);
  },
);

test("recover also works on Crewline's own Redis, with no stack running", async () => {
  const { finished, cli, stopServices } = await startStack();
  await stopServices();
  const own = { REDIS_URL: undefined };
  expectRefusal(await cli(['up'], own), REDIS_MISSING);
  expect((await cli(['recover'], own)).stdout).toContain('Listed 1 finished job again');
  expect((await cli(['jobs'], own)).stdout).toContain(finished.id);
  expectRefusal(await cli(['serve', 'tool-executor']), /^This Redis is paired with another data folder/);
});
