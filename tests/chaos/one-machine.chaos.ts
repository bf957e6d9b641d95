// `crewline up` with its own Redis, whose file shares the disk with the jobs.
import {
  cleanEnvironment,
  complete,
  crew,
  latch,
  modelEnvironment,
  runCli,
  ScriptedModel,
  SmallDisk,
  signIn,
  startCli,
  temporaryFolder,
  until,
  write,
} from '@crewline/testing';
import { execa } from 'execa';
import { Redis } from 'ioredis';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';

const model = await ScriptedModel.start();
const [home, disk] = [temporaryFolder(), await SmallDisk.mount()];
afterAll(async () => {
  model.stop();
  rmSync(home, { recursive: true });
  await disk?.unmount();
});

const placeFor = (dataFolder: string) => ({
  cwd: home,
  env: {
    ...cleanEnvironment(),
    ...modelEnvironment(model),
    CREWLINE_DATA_DIR: dataFolder,
    CREWLINE_PORT: '0',
  },
});

async function up(dataFolder: string) {
  const stack = startCli(['up'], placeFor(dataFolder));
  onTestFinished(() => stack.stop());
  const { client } = await signIn(stack);
  const reaches = ({ id }, status: string) => until(async () => (await client.job(id)).status === status);
  function post(idea: string, script = crew(), request = {}) {
    model.play(idea, script);
    return client.submit({ idea, approval: 'auto', ...request });
  }
  return { stack, client, reaches, post };
}

test('a backup of the stopped stack is restored elsewhere, and its jobs go on', async () => {
  const first = await up(join(home, 'original'));
  const released = latch();
  const finished = await first.post('Finished');
  const waiting = await first.post('Waiting', crew(), { approval: 'required' });
  const midTask = await first.post(
    'Halfway',
    crew({
      coder: async ({ turn }) => (turn ? (await released, [complete()]) : [write('hello.sh', 'echo hello')]),
    }),
  );
  await Promise.all([first.reaches(finished, 'succeeded'), first.reaches(waiting, 'input_required')]);
  await until(() => model.callsFor('Halfway', 'coder').length === 2);

  // A copy of a running stack's folder is no backup, but it must not lead to that stack either.
  await execa('cp', ['-a', 'original', 'live-copy'], { cwd: home, reject: false });
  const copy = await runCli(['workers', '--json'], placeFor(join(home, 'live-copy')));
  expect(JSON.parse(copy.stdout).items.length).toBeGreaterThan(0);
  expect((await runCli(['cancel', waiting.id], placeFor(join(home, 'live-copy')))).status).toBe(0);
  expect((await first.client.job(waiting.id)).status).toBe('input_required');

  await first.stack.stop('SIGTERM');
  await execa('tar', ['-czf', 'backup.tar.gz', '-C', 'original', '.'], { cwd: home });
  rmSync(join(home, 'original'), { recursive: true });
  mkdirSync(join(home, 'restored'), { mode: 0o700 });
  await execa('tar', ['-xzpf', 'backup.tar.gz', '-C', 'restored'], { cwd: home });
  released.open();

  const { client, reaches } = await up(join(home, 'restored'));
  await client.reply(waiting.id, { type: 'approve' });
  for (const job of [finished, waiting, midTask]) {
    await reaches(job, 'succeeded');
    expect(await (await client.file(job.id, 'code/hello.sh')).text()).toMatch(/^echo hello/);
  }
  expect(model.callsFor('Halfway', 'coder').map(({ turn }) => turn)).toEqual([0, 1, 1]);
  expect(model.callsFor('Waiting')).toHaveLength(6);
});

test('every write that Redis has answered outlasts its kill, also in the middle of a sync', async () => {
  const dataFolder = join(home, 'killed');
  await up(dataFolder);
  const redis = new Redis(join(dataFolder, 'sockets/redis.sock'), { maxRetriesPerRequest: null });
  redis.on('error', () => {});
  onTestFinished(() => redis.disconnect());
  for (let kills = 0; kills < 5; kills++) {
    const pid = Number(/process_id:(\d+)/.exec(await redis.info('server'))[1]);
    const isSyncing = async () => /aof_pending_bio_fsync:[1-9]/.test(await redis.info('persistence'));
    for (const end = Date.now() + 1_500; Date.now() < end && !(await isSyncing());) await redis.incr('count');
    const answered = await redis.incr('count');
    process.kill(pid, 'SIGKILL');
    await new Promise((resolve) => redis.once('ready', resolve));
    expect(Number(await redis.get('count'))).toBe(answered);
  }
});

test.skipIf(!disk).for(['running', 'stopped'])('prune frees a full disk with the stack %s', async (state) => {
  const dataFolder = join(disk.folder, state);
  let { stack, client, reaches, post } = await up(dataFolder);
  // Random text, which git cannot pack.
  const large = Buffer.from(crypto.getRandomValues(new Uint8Array(60_000))).toString('hex');
  const files = Object.fromEntries(Array.from({ length: 6 }, (_, index) => [`${index}.txt`, index + large]));
  const old = await post(`Old ${state}`, crew(), { files });
  const waiting = await post(`Held ${state}`, crew(), { approval: 'required' });
  await Promise.all([reaches(old, 'succeeded'), reaches(waiting, 'input_required')]);
  await until(() => readdirSync(join(dataFolder, 'jobs', old.id)).includes('state.json'));

  await disk.fill();
  await until(() =>
    client.steer(waiting.id, 'x'.repeat(1_000)).then(
      () => false,
      ({ problem }) => problem.status === 503,
    ),
  );
  await expect(client.submit({ idea: 'No' })).rejects.toMatchObject({ problem: { status: 503 } });
  expect((await client.job(old.id)).status).toBe('succeeded');
  if (state === 'stopped') await stack.stop();

  const pruned = await runCli(['prune', '--older-than', '0'], placeFor(dataFolder));
  expect(pruned, pruned.stderr).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Removed 1 job'),
  });
  expect(readdirSync(join(dataFolder, 'jobs'))).not.toContain(old.id);

  await disk.free();
  if (state === 'stopped') ({ client, reaches } = await up(dataFolder));
  await client.reply(waiting.id, { type: 'approve' });
  await reaches(waiting, 'succeeded');
});
