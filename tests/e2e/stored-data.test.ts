import { serviceNames, STORED_FORMAT } from '@crewline/contracts';
import { complete, crew, ROOT, runCli, TestStack, write } from '@crewline/testing';
import { execa } from 'execa';
import { Redis } from 'ioredis';
import { existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { loadSnapshot } from '../fixtures/snapshot.ts';

const fixture = JSON.parse(readFileSync(join(ROOT, 'tests/fixtures/format-1.json'), 'utf8'));
const { ids, config } = fixture;
const stack = await TestStack.start({ services: [], config });
const redis = new Redis(stack.redis.url);
afterAll(async () => {
  redis.disconnect();
  await stack.stop();
});

await loadSnapshot(fixture, redis, stack.folder);
stack.model.play('greeter', crew({ task2: () => [write('ended.txt', 'ended\n'), complete()] }));
stack.model.play('Tidy the inbox', () => 'Gladly.');
const marks = async () => [
  await redis.get('{crewline}:format'),
  readFileSync(join(stack.dataFolder, 'format'), 'utf8').trim(),
];

// A service of format 1 is still listed as at work.
const worker = { service: 'coder', host: 'old', pid: 1, active: 0 };
await redis.hset('{crewline}:workers', 'old', JSON.stringify({ worker, seenAt: Date.now() + 3_600_000 }));
const refusals = await Promise.all(
  ['gateway', 'planner'].map((service) => runCli(['serve', service], { env: stack.env })),
);
const marksBesideOldWorker = await marks();
await redis.del('{crewline}:workers');
await Promise.all(serviceNames.map((service) => stack.serve(service)));
const { client } = stack;

async function expectWholeLog(job) {
  const log = await stack.log(job);
  expect(log.map(({ seq }) => seq)).toEqual(Array.from({ length: job.messageCount }, (_, at) => at + 1));
}

describe('in data of format 1', () => {
  test('no service starts, and no mark is raised, while an older one is at work', () => {
    const refusal = {
      status: 2,
      stderr: expect.stringMatching(/^An older Crewline, of format 1.*\(coder\)\. Stop all.*\n$/),
    };
    expect(refusals).toMatchObject([refusal, refusal]);
    expect(marksBesideOldWorker).toEqual(['1', '1']);
  });

  test('both marks are then raised, so that an older Crewline refuses the data', async () => {
    expect(await marks()).toEqual([`${STORED_FORMAT}`, `${STORED_FORMAT}`]);
  });

  test('a finished job is listed, and served from its archive', async () => {
    const job = (await client.jobs({ status: 'succeeded' })).items.find(({ id }) => id === ids.finished);
    expect(job).toMatchObject({ idea: 'A finished greeter', verification: { status: 'passed' } });
    expect(await redis.keys(`*${job.id}*`)).toEqual([]);
    expect(await stack.text(job, 'code/hello.sh')).toBe('echo hello\n');
    expect(await stack.text(job, 'reports/final_report.md')).toContain('FR-1');
    await expectWholeLog(job);
  });

  test('a job that waits for approval takes it, and goes on from there', async () => {
    expect((await client.job(ids.waiting)).input).toMatchObject({ type: 'approval' });
    const job = await stack.settled(await client.reply(ids.waiting, { type: 'approve' }));
    expect(job).toMatchObject({ status: 'succeeded', verification: { status: 'passed' } });
    expect(stack.model.callsFor(job.idea).map(({ agent }) => agent)).not.toContain('clarifier');
    await expectWholeLog(job);
  });

  test('a job in mid-task finishes by itself, with its history and its files', async () => {
    const job = await stack.settled({ id: ids.midTask });
    expect(job).toMatchObject({ status: 'succeeded', verification: { status: 'passed' } });
    const calls = stack.model.callsFor(job.idea).map(({ agent, turn }) => `${agent} ${turn}`);
    expect(calls).toEqual(['coder 1', 'planner 1']);
    const files = ['hello.sh', 'begun.txt', 'ledger', 'ended.txt'].map((name) =>
      stack.text(job, `code/${name}`),
    );
    expect(await Promise.all(files)).toEqual(['echo hello\n', 'begun\n', 'once\n', 'ended\n']);
    await expectWholeLog(job);
  });

  test('a conversation remembers what was said, and its changes can be taken back', async () => {
    const said = await client.conversations.say(ids.conversation, 'Thank you', { wait: 60 });
    expect(said).toMatchObject({ status: 'idle', answer: 'Gladly.' });
    expect(await redis.hmget(`{crewline}:job:${said.id}`, 'format', 'brief', 'chat')).toEqual([
      `${STORED_FORMAT}`,
      null,
      null,
    ]);
    expect(JSON.stringify(stack.model.callsFor('Tidy the inbox')[0].body.messages)).toContain('Tidied.');

    expect((await client.conversations.undo(ids.conversation)).undo).toMatchObject({ notRestored: 0 });
    const inbox = join(stack.folder, 'inbox');
    expect(readdirSync(inbox)).toEqual(['junk.tmp', 'photo.png']);
    expect(readFileSync(join(inbox, 'junk.tmp'), 'utf8')).toBe('junk.tmp');
  });
});

test('prune removes old finished jobs and unused uploads, but nothing that an open job starts from', async () => {
  const prune = async (...flags) => JSON.parse((await stack.cli(['prune', '--json', ...flags])).stdout);
  const listed = (items) => items.map(({ id }) => id).sort();
  const uploadsFolder = join(stack.dataFolder, 'uploads');
  const { stdout } = await execa('tar', ['-cz', 'crewline.yaml'], { cwd: stack.folder, encoding: 'buffer' });
  const upload = () => client.upload(new Blob([stdout]));
  const [used, unused] = [await upload(), await upload()];
  for (const name of readdirSync(uploadsFolder)) utimesSync(join(uploadsFolder, name), 1, 1);
  const young = await upload();
  const open = await stack.build(crew(), { approval: 'required', parent: ids.waiting, upload: used });
  await expect.poll(() => redis.zcard('{crewline}:due'), { timeout: 60_000 }).toBe(0);

  const planned = await prune('--older-than', '0', '--dry-run');
  expect(listed(planned.jobs)).toEqual([ids.finished, ids.midTask]);
  expect(listed(planned.uploads)).toContain(unused);
  expect(planned.jobs[0].bytes).toBeGreaterThan(10_000);
  expect((await client.prune({ olderThanSeconds: 3_600, dryRun: true })).jobs).not.toContainEqual(
    expect.objectContaining({ id: ids.midTask }),
  );

  expect(await prune('--older-than', '0')).toEqual({ ...planned, dryRun: false });
  expect(listed((await client.jobs()).items)).toEqual([ids.waiting, open.id]);
  expect(readdirSync(uploadsFolder).map((name) => /upload_\w+/.exec(name)[0])).toEqual(
    [used, young].sort((a, b) => (a < b ? -1 : 1)),
  );
  await expect
    .poll(() => readdirSync(join(stack.dataFolder, 'jobs')).sort(), { timeout: 60_000 })
    .toEqual([ids.conversation, ids.waiting, open.id]);
});

test('data of a newer format is refused, and left as it is', async () => {
  const newer = STORED_FORMAT + 1;
  const refusal = (where: string) => ({
    status: 2,
    stderr: `${where} is in format ${newer}, from a newer Crewline; this one reads format ${STORED_FORMAT}. Upgrade Crewline.\n`,
  });
  const mark = join(stack.dataFolder, 'format');
  expect(fixture.redis).toContainEqual(['SET', '{crewline}:format', '1']);
  expect(fixture.files['data/format'].text).toBe('1\n');

  await redis.set('{crewline}:format', newer);
  expect(await runCli(['serve', 'coder'], { env: stack.env })).toMatchObject(refusal("Redis's data"));
  writeFileSync(mark, `${newer}\n`);
  const { REDIS_URL: _, ...env } = stack.env;
  for (const command of [['up'], ['serve', 'tool-executor']]) {
    expect(await runCli(command, { env })).toMatchObject(refusal(`The data folder ${stack.dataFolder}`));
  }
  expect(existsSync(join(stack.dataFolder, 'redis'))).toBe(false);
  expect([await redis.get('{crewline}:format'), readFileSync(mark, 'utf8')]).toEqual([
    `${newer}`,
    `${newer}\n`,
  ]);
});
