import { jobSchema, messageSchema } from '@crewline/contracts';
import { crew, TestStack, until } from '@crewline/testing';
import { Redis } from 'ioredis';
import { afterAll, expect, test } from 'vitest';
import { quoted, tableRows } from '../manual-tables.ts';
import { jobArchived } from './job-keys.ts';
import { stepsEnded } from './steps-ended.ts';

const stack = await TestStack.start();
const redis = new Redis(stack.redis.url);
afterAll(async () => {
  redis.disconnect();
  await stack.stop();
});

const post = (path, body) => fetch(stack.url + path, { method: 'POST', body, headers: stack.headers });
const finished = await stack.build(crew());
const log = await stack.log(finished);

test('a posted job answers 202 with its place, and waits for approval by default', async () => {
  stack.model.play('plain idea', crew());
  const response = await post('/v1/jobs', '\ufeff{"idea": "plain idea"}');
  const job = jobSchema.parse(await response.json());
  expect([response.status, response.headers.get('location')]).toEqual([202, `/v1/jobs/${job.id}`]);
  expect(job).toMatchObject({ status: 'queued', phase: 'clarifier', budget: { tokens: 2_000_000 } });
  expect((await stack.client.job(job.id, { wait: 60 })).status).toBe('input_required');

  expect((await stack.client.pause(job.id)).status).toBe('paused');
  expect((await stack.client.resume(job.id)).status).toBe('input_required');
  expect(await stack.paths(job)).toEqual(['message_bus_log.md', 'reports/01_specification.md']);
});

test.each([
  ['an empty idea', '{"idea": " "}', 400, 'invalid_request', /idea: must not be empty/],
  ['no idea', '{}', 400, 'invalid_request', /idea: is required/],
  [
    'an oversized idea',
    JSON.stringify({ idea: 'x'.repeat(100_001) }),
    400,
    'invalid_request',
    /idea.*100,000 characters/,
  ],
  ['an oversized body', JSON.stringify({ idea: 'x'.repeat(9e6) }), 413, 'too_large', /8 MB/],
  ['malformed JSON', '{"idea": ', 400, 'malformed_json', /not valid JSON/],
  ['Windows-1250', Buffer.from('{"idea": "list\xea"}', 'latin1'), 400, 'malformed_json', /UTF-8 encoding/],
  ['deep nesting', '['.repeat(100_000), 413, 'too_deep', /limit of 16/],
  [
    'a misspelt field',
    '{"idea": "x", "aproval": "auto"}',
    400,
    'invalid_request',
    /aproval: is not a known field/,
  ],
  [
    'a file that leaves',
    '{"idea": "x", "files": {"../a": ""}}',
    400,
    'invalid_request',
    /files.\.\.\/a: must be a relative/,
  ],
  [
    'an unknown pipeline',
    '{"idea": "x", "pipeline": "constructor"}',
    400,
    'invalid_request',
    /pipeline must be one of: default/,
  ],
  ['an unknown upload', '{"idea": "x", "upload": "../x"}', 400, 'invalid_request', /upload names no upload/],
  ['an unknown parent', '{"idea": "x", "parent": "job_1"}', 404, 'job_not_found', /job_1/],
])('%s gets a problem document that names the cause', async (_, body, status, code, detail) => {
  const response = await post('/v1/jobs', body);
  expect(response.headers.get('content-type')).toContain('application/problem+json');
  expect(await response.json()).toMatchObject({ status, code, detail: expect.stringMatching(detail) });
  expect(response.status).toBe(status);
});

test.each([
  ['/v1/jobs/job_nope', 404, 'job_not_found'],
  ['/v1/jobs/job_01manskxtnfk0rsrcb3d8w4w4k/messages', 404, 'job_not_found'],
  [`/v1/jobs/${finished.id}/files/code/..%2F..%2Fstate.json`, 404, 'file_not_found'],
  ['/v1/jobs/%E0', 400, 'invalid_request'],
  ['/v1/messages?limit=1001', 400, 'invalid_request'],
  ['/v1/messages?after=yesterday', 400, 'invalid_request'],
  ['/v2', 404, 'route_not_found'],
])('GET %s answers %i', async (path, status, code) => {
  expect(await (await fetch(stack.url + path, { headers: stack.headers })).json()).toMatchObject({
    status,
    code,
  });
});

test('a finished job takes no reply', async () => {
  await expect(stack.client.reply(finished.id, { type: 'approve' })).rejects.toMatchObject({
    problem: { status: 409 },
  });
});

test("the log holds every exchange in order, and the fleet's stream holds the same", async () => {
  expect(log.map((message) => messageSchema.parse(message).seq)).toEqual(log.map((_, index) => index + 1));
  const exchanges = log.filter(({ sender, receiver }) => sender !== 'pipeline' && receiver !== 'pipeline');
  expect(exchanges.map(({ sender, receiver, type }) => `${sender} ${receiver} ${type}`)).toEqual([
    'user clarifier input',
    'clarifier user document',
    'prd planner document',
    'planner coder task',
    'coder tool-executor tool_call',
    'tool-executor coder tool_result',
    'coder planner result',
  ]);
  const entries = await redis.xrange('{crewline}:messages', '-', log.at(-1).id);
  expect(entries).toEqual(log.map((message) => [message.id, ['message', JSON.stringify(message)]]));
});

test('the log is read in pages, by receiver and between two parties', async () => {
  const first = await stack.client.messages(finished.id, { limit: 5 });
  const rest = await stack.client.messages(finished.id, { after: first.next, limit: log.length - 5 });
  expect([[...first.items, ...rest.items], rest.next]).toEqual([log, null]);

  const types = async (filter) =>
    (await stack.client.messages(finished.id, filter)).items.map(({ type }) => type);
  expect(await types({ between: 'coder,planner' })).toEqual(['task', 'result']);
  expect(await types({ receiver: 'tool-executor' })).toEqual(['tool_call']);
});

test('a live stream resumes from Last-Event-ID, and ends after the last message', async () => {
  const headers = { ...stack.headers, accept: 'text/event-stream', 'last-event-id': log[2].id };
  const events = await (await fetch(`${stack.url}/v1/jobs/${finished.id}/messages`, { headers })).text();
  expect(
    [...events.matchAll(/^id: (.*)\ndata: (.*)$/gm)].map(([, id, data]) => [id, JSON.parse(data)]),
  ).toEqual(log.slice(3).map((message) => [message.id, message]));
});

test("a follower gets each message once, across a gateway's restart", async () => {
  const job = await stack.build(crew(), { approval: 'required' });
  const seen = [];
  const following = (async () => {
    for await (const message of stack.client.follow(job.id)) seen.push(message);
  })();
  await until(() => seen.length === job.messageCount);
  await stack.kill('gateway');
  await stack.serve('gateway');
  await stack.client.reply(job.id, { type: 'approve' });
  await following;
  expect(seen).toEqual(await stack.log(job));
});

test('jobs are listed newest first, in pages and by status', async () => {
  const all = (await stack.client.jobs()).items.map(({ id }) => id);
  expect(all).toEqual(all.toSorted().toReversed());
  const page = await stack.client.jobs({ limit: all.length - 1 });
  expect(await stack.client.jobs({ cursor: page.next })).toMatchObject({
    items: [{ id: finished.id }],
    next: null,
  });
  const succeeded = (await stack.client.jobs({ status: 'succeeded' })).items;
  expect(new Set(succeeded.map(({ status }) => status))).toEqual(new Set(['succeeded']));
});

test('a finished job is served alike once its keys have left Redis', async () => {
  const read = async () => [
    await stack.client.job(finished.id),
    await stack.log(finished),
    await stack.client.files(finished.id),
  ];
  const before = await read();
  await jobArchived(redis, finished);
  await stepsEnded(redis, finished);
  const keys = await redis.keys(`*${finished.id}*`);
  expect(await Promise.all(keys.map((key) => redis.ttl(key)))).not.toContain(-1);
  await redis.del(keys);
  expect(await read()).toEqual(before);
});

test('workers lists each live process and each queue', async () => {
  const { items, queues } = await stack.client.workers();
  const services = ['assistant', 'clarifier', 'coder', 'gateway', 'planner', 'prd', 'tool-executor'];
  expect(new Set(items.map(({ service }) => service))).toEqual(new Set(services));
  expect(Object.keys(queues).toSorted()).toEqual(services);
  expect(items.map(({ pid }) => pid)).toContain(
    stack.processes.find(({ service }) => service === 'coder').started.child.pid,
  );
});

test("the manual's tables have every route and no other", async () => {
  const { paths } = await (await fetch(`${stack.url}/openapi.json`)).json();
  const served = Object.entries(paths).flatMap(([path, operations]) =>
    Object.keys(operations).map((method) => `${method.toUpperCase()} ${path.replaceAll(/{(\w+)}/g, ':$1')}`),
  );
  // In a row, `/pause` after `POST /v1/jobs/:id/steer` is short for `POST /v1/jobs/:id/pause`.
  const listed = tableRows('api', 'Route').flatMap(([cell]) => {
    const [first, ...others] = quoted(cell);
    const [method, path] = first.split(' ');
    const base = /^\/v1\/\w+(\/:id)?/.exec(path)?.[0] ?? '';
    return [first, ...others.map((other) => `${method} ${other.startsWith('/v1/') ? '' : base}${other}`)];
  });
  expect(new Set(listed)).toEqual(new Set(served));
});
