import { complete, crew, HELLO, latch, runCli, SmallDisk, TestStack, until, write } from '@crewline/testing';
import { Redis } from 'ioredis';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { expectStepToWait } from './job-keys.ts';

const disk = await SmallDisk.mount();
const stack = await TestStack.start({
  services: ['gateway', 'coder', 'tool-executor'],
  env: disk ? { CREWLINE_DATA_DIR: disk.folder } : {},
});
const redis = new Redis(stack.redis.url, { maxRetriesPerRequest: null }).on('error', () => {});
afterAll(async () => {
  redis.disconnect();
  await stack.stop();
  await disk?.unmount();
});

/** A job whose coder's reply is held, so that it arrives in the middle of an outage. */
async function jobInMidCall() {
  const [reached, released] = [latch(), latch()];
  const reply = [write('hello.sh', 'echo hello'), complete()];
  const job = await stack.post(crew({ coder: async () => (reached.open(), await released, reply) }), {
    pipeline: 'quick',
    check: HELLO,
  });
  await reached;
  return {
    job,
    release: () => released.open(),
    expectToFinish: async () => {
      expect(await stack.settled(job)).toMatchObject({ status: 'succeeded', usage: { requests: 1 } });
      expect(stack.model.callsFor(job.idea)).toHaveLength(1);
      expect((await stack.client.jobs()).items[0].id).toBe(job.id);
    },
  };
}

async function expectRefusal(
  detail: RegExp,
  request: Promise<unknown> = stack.client.submit({ idea: 'No' }),
) {
  const problem = { status: 503, code: 'unavailable', detail: expect.stringMatching(detail) };
  await expect(request).rejects.toMatchObject({ problem });
}

const statusOf = async (path) => (await fetch(`${stack.url}${path}`)).status;

test('while Redis is down the gateway answers 503, and then all goes on', async () => {
  const { release, expectToFinish } = await jobInMidCall();
  await stack.redis.process.stop('SIGKILL');
  release();

  await expectRefusal(/Redis is down/);
  expect([await statusOf('/readyz'), await statusOf('/healthz')]).toEqual([503, 200]);
  await stack.redis.launch();
  await until(async () => (await statusOf('/readyz')) === 200);
  await expectToFinish();
});

test('a reply that arrives while Redis is full waits to be stored, and the job says why', async () => {
  const { job, release, expectToFinish } = await jobInMidCall();
  await redis.config('SET', 'maxmemory', '1');
  release();

  await expectRefusal(/Redis is full/);
  await expectRefusal(/Redis is down or full/, stack.client.steer(job.id, 'Lost'));
  const reason = { code: 'storage_full', message: expect.stringContaining('maxmemory') };
  await expect.poll(async () => (await stack.client.job(job.id)).reason, { timeout: 60_000 }).toEqual(reason);
  const coder = stack.processes.find(({ service }) => service === 'coder').started;
  await coder.printed(/Redis refuses a command/);
  await redis.config('SET', 'maxmemory', '0');
  await expectToFinish();
});

test('the last tenth of Redis is kept for the jobs that are under way', async () => {
  const { release, expectToFinish } = await jobInMidCall();
  await redis.setrange('ballast', 60_000_000, 'x');
  const used = Number(/used_memory:(\d+)/.exec(await redis.info('memory'))[1]);
  await redis.config('SET', 'maxmemory', String(Math.round(used / 0.93)));
  onTestFinished(async () => {
    await redis.config('SET', 'maxmemory', '0');
    await redis.del('ballast');
  });
  release();

  await expectRefusal(/Redis is full/);
  expect(await statusOf('/readyz')).toBe(200);
  await expectToFinish();
});

test.skipIf(!disk)('while the disk is full nothing is accepted, and steps wait without blame', async () => {
  const { job, release, expectToFinish } = await jobInMidCall();
  await disk.fill();
  release();

  await expectRefusal(/disk is full/);
  await expectRefusal(/disk is full/, stack.client.upload(new Blob(['x'])));
  await expectRefusal(/disk is full/, stack.client.conversations.start());
  await expectStepToWait(redis, job);
  await expect
    .poll(async () => (await stack.client.job(job.id)).reason?.code, { timeout: 280_000 })
    .toBe('storage_full');
  await disk.free();
  await expectToFinish();
});

test('a Redis that evicts keys is refused at start, with the remedy', async () => {
  await redis.config('SET', 'maxmemory-policy', 'allkeys-lru');
  expect(await runCli(['serve', 'coder'], { env: stack.env })).toMatchObject({
    status: 2,
    stderr: 'This Redis evicts keys (allkeys-lru), which loses jobs. Set maxmemory-policy to noeviction.\n',
  });
});
