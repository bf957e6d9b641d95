import { addCheck, complete, crew, HELLO, runCli, TestStack, until, write } from '@crewline/testing';
import { Redis } from 'ioredis';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { afterAll, expect, test } from 'vitest';

const stack = await TestStack.start({
  config: `
agents: { blind: { prompt: Build it., model: blind, tools: [write_file] } }
pipelines: { blind: { phases: [{ agent: blind, role: builds }] } }`,
});
const redis = new Redis(stack.redis.url);
afterAll(async () => {
  redis.disconnect();
  await stack.stop();
});

const png = (width, height) =>
  sharp({ create: { width, height, channels: 3, background: 'teal' } })
    .png()
    .toBuffer();
const mockUp = { name: 'mock-up.png', data: (await png(300, 200)).toString('base64') };
const hello = [write('hello.sh', 'echo hello\n'), addCheck('greets', HELLO), complete()];

/** The width of each picture in a request. */
async function widthsIn({ body }) {
  const found = [...JSON.stringify(body).matchAll(/data:image\/\w+;base64,([^"]+)/g)];
  return Promise.all(
    found.map(async ([, data]) => (await sharp(Buffer.from(data, 'base64')).metadata()).width),
  );
}

test('--attach gives every agent a picture and a document, without its secrets', async () => {
  const token = `ghp_${'aB3dE5gH7'.repeat(4)}`;
  const [picture, log] = ['wide shot.png', 'crash.log'].map((name) => join(stack.folder, name));
  writeFileSync(picture, await png(4000, 1000));
  writeFileSync(log, `\ufeffIt fell over with ${token}\r\n`, 'utf16le');
  const idea = `Idea ${randomUUID()}`;
  stack.model.play(idea, crew());
  const env = { CREWLINE_URL: stack.url, CREWLINE_ACCESS_KEY: stack.accessKey };
  const { stdout } = await runCli(['submit', '--yes', '--attach', picture, '--attach', log, idea], {
    cwd: stack.folder,
    env,
  });
  const job = await stack.settled({ id: stdout.trim() });
  expect(job.status).toBe('succeeded');
  for (const agent of ['clarifier', 'prd', 'planner', 'coder', 'tester']) {
    const [call] = stack.model.callsFor(idea, agent);
    expect(await widthsIn(call)).toEqual([1568]);
    expect(call.opening).toContain('crash.log:\n<attachment>\nIt fell over with [hidden]\n');
  }
  expect(JSON.stringify(await stack.log(job))).not.toMatch(new RegExp(`${token}|iVBOR`));
  await until(async () => (await redis.exists(`{crewline}:pictures:${job.id}`)) === 0);
});

test('a coder sees the page that it checks and an image that it reads, and its history holds only references', async () => {
  let history;
  const look = [
    write('index.html', '<h1>Hello</h1>'),
    ['check_page', { page: 'index.html' }],
    ['run_command', { command: `base64 -d <<< ${mockUp.data} > logo.png` }],
    ['read_file', { file_path: 'logo.png' }],
  ];
  const coder = async ({ turn }) => {
    if (turn === 1) history = await redis.lrange(`{crewline}:history:${(await posted).id}:task-1`, 0, -1);
    return turn === 0 ? look : hello;
  };
  const posted = stack.post(coder, { pipeline: 'quick' });
  const job = await stack.settled(await posted);
  expect(await widthsIn(stack.model.callsFor(job.idea)[1])).toEqual([expect.any(Number), 300]);
  expect(history.filter((entry) => entry.includes('"pictures"')).map(({ length }) => length < 1000)).toEqual([
    true,
    true,
  ]);
});

test('a model that cannot see is refused once, and every job is told', async () => {
  const refusal = {
    status: 400,
    error: { message: 'Invalid content type. image_url is only supported by certain models.' },
  };
  const blind = async (call) => ((await widthsIn(call)).length > 0 ? refusal : hello);
  for (const requests of [2, 1]) {
    const job = await stack.build(blind, { pipeline: 'blind', attachments: [mockUp] });
    expect(stack.model.callsFor(job.idea)).toHaveLength(requests);
    expect(job.verification.assumptions).toEqual([
      'blind cannot see pictures, so it worked without mock-up.png.',
    ]);
  }
});

test('a retry has the pictures again', async () => {
  const failed = await stack.build(() => [complete('No.')], { pipeline: 'quick', attachments: [mockUp] });
  await until(async () => (await redis.exists(`{crewline}:pictures:${failed.id}`)) === 0);
  stack.model.play(failed.idea, () => hello);
  expect(await stack.settled(await stack.client.retry(failed.id, {}))).toMatchObject({ status: 'succeeded' });
  expect(await widthsIn(stack.model.callsFor(failed.idea).at(-1))).toEqual([300]);
});

test.for([
  [[{ name: 'a.png', data: 'AAAA' }], /a\.png\) cannot be read as/],
  [[{ name: 'a' }], /either data or text/],
  [['a', 'b'].map((name) => ({ name, text: 'x'.repeat(150_000) })), /limit of 200,000/],
])('a bad attachment is refused with its cause (%#)', async ([attachments, cause]) => {
  await expect(stack.client.submit({ idea: 'x', attachments })).rejects.toThrow(cause);
});
