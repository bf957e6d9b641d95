import { CrewlineClient } from '@crewline/client';
import { complete, crew, latch, startCli, TestStack, until } from '@crewline/testing';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { Redis } from 'ioredis';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { jobArchived } from './job-keys.ts';
import { stepsEnded } from './steps-ended.ts';

const stack = await TestStack.start({
  env: {
    CREWLINE_ACCESS_KEYS: 'owner:key-of-owner, other:key:of:other,limited:key-of-limited,admin:key-of-admin',
    CREWLINE_ACCESS_KEY: 'key-of-owner',
    CREWLINE_WEBHOOK_ALLOW_PRIVATE: 'true',
  },
});
const redis = new Redis(stack.redis.url);
afterAll(async () => {
  redis.disconnect();
  await stack.stop();
});

async function startGateway(env) {
  const { url, started } = await stack.addGateway(env);
  onTestFinished(() => started.stop());
  return url;
}

const as = (accessKey, url = stack.url) => new CrewlineClient({ url, accessKey });
const refused = (status, code) => ({ problem: { status, code } });
const ownersJob = await stack.build(
  crew({ clarifier: ['A \u001b[2J\u001b]0;title\u0007plain\u202e specification'] }),
);

test("a key sees nothing of another key's jobs, and admin sees all", async () => {
  const other = as('key:of:other');
  const { id } = ownersJob;
  const attempts = [
    other.job(id),
    other.messages(id),
    other.files(id),
    other.file(id, 'code/hello.sh'),
    other.archive(id),
    other.taskDiff(id, 1),
    other.cancel(id),
    other.pause(id),
    other.resume(id),
    other.steer(id, 'x'),
    other.reply(id, { type: 'approve' }),
    other.remove(id),
    other.submit({ idea: 'x', parent: id }),
    other.follow(id).next(),
    other.deltas(id, new AbortController().signal).next(),
  ];
  const outcomes = await Promise.all(attempts.map((attempt) => attempt.catch(({ problem }) => problem.code)));
  expect(new Set(outcomes)).toEqual(new Set(['job_not_found']));
  expect([(await other.jobs()).items, (await other.messages(null)).items]).toEqual([[], []]);

  stack.model.play("another key's idea", crew());
  const own = await other.submit({ idea: "another key's idea" });
  const fleetLog = other.follow(null);
  expect((await fleetLog.next()).value).toMatchObject({ jobId: own.id });
  await fleetLog.return(undefined);
  expect((await as('key-of-admin').jobs()).items.map((job) => job.id)).toEqual([own.id, id]);
  await expect(as('key-of-own').jobs()).rejects.toMatchObject(refused(401, 'unauthorized'));
  await expect(as(undefined).workers()).rejects.toMatchObject(refused(401, 'unauthorized'));
});

test('an Idempotency-Key makes one job, also at two gateways at once; limits answer 429', async () => {
  const second = await startGateway({
    CREWLINE_MAX_OPEN_JOBS: '2',
    CREWLINE_MAX_REQUESTS_PER_MINUTE: '12',
    CREWLINE_WEBHOOK_ALLOW_PRIVATE: 'false',
  });
  const [here, there] = [as('key-of-limited'), as('key-of-limited', second)];
  stack.model.play('A repeated idea', crew());
  const request = { idea: 'A repeated idea' };
  const jobs = await Promise.all(
    [here, there, here, there].map((client) => client.submit(request, { idempotencyKey: 'k' })),
  );
  expect(new Set(jobs.map(({ id }) => id)).size).toBe(1);
  expect((await here.jobs()).items).toHaveLength(1);
  await expect(here.submit({ idea: 'other' }, { idempotencyKey: 'k' })).rejects.toMatchObject(
    refused(422, 'idempotency_key_reused'),
  );
  await expect(there.submit({ ...request, webhook: `${stack.url}/hook` })).rejects.toMatchObject(
    refused(400, 'invalid_request'),
  );

  await there.submit(request);
  await expect(there.submit(request)).rejects.toMatchObject(refused(429, 'too_many_jobs'));
  await expect(Promise.all(Array.from({ length: 13 }, () => there.jobs()))).rejects.toMatchObject(
    refused(429, 'too_many_requests'),
  );
});

test('webhooks are signed, sent for needed input and for the end, and retried under the same id', async () => {
  const received = [];
  const server = createServer(async (request, response) => {
    received.push({ headers: request.headers, body: await text(request) });
    response.writeHead(received.length === 1 ? 500 : 204).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());

  const job = await stack.post(crew(), {
    approval: 'required',
    webhook: `http://127.0.0.1:${server.address().port}/`,
  });
  await until(() => received.length === 2);
  await stack.client.reply(job.id, { type: 'approve' });
  await until(() => received.length === 3);
  const events = received.map(({ headers, body }) => new Webhook(job.webhook.secret).verify(body, headers));
  expect(events.map(({ type, data }) => [type, data.id])).toEqual(
    ['input_required', 'input_required', 'succeeded'].map((status) => [`job.${status}`, job.id]),
  );
  expect(new Set(received.map(({ headers }) => headers['webhook-id'])).size).toBe(2);
  const { webhook } = await until(async () => {
    const latest = await stack.client.job(job.id);
    return latest.webhook.pending === 0 && latest;
  });
  expect(webhook).not.toHaveProperty('secret');
});

test('real replies conform to the OpenAPI description', async () => {
  const description = await (await fetch(`${stack.url}/openapi.json`)).json();
  expect(description.openapi).toBe('3.1.0');
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  const waiting = await stack.build(crew(), { approval: 'required' });
  const bodies = {
    '/v1/jobs': { idea: waiting.idea },
    '/v1/jobs/{id}/steer': { text: 'x' },
    '/v1/jobs/{id}/reply': { type: 'approve' },
  };
  const statuses = new Set();
  for (const [path, operations] of Object.entries(description.paths)) {
    for (const [method, { responses }] of Object.entries(operations)) {
      if (
        method === 'delete' ||
        !Object.values(responses).some(({ content }) => content?.['application/json'])
      )
        continue;
      const response = await fetch(
        stack.url + path.replace('{id}', method === 'get' ? ownersJob.id : waiting.id),
        {
          method: method.toUpperCase(),
          headers: { authorization: 'Bearer key-of-owner' },
          ...(bodies[path] && method === 'post' && { body: JSON.stringify(bodies[path]) }),
        },
      );
      const { schema } = (responses[response.status] ?? responses.default).content[
        response.headers.get('content-type').split(';')[0]
      ];
      ajv.validate({ ...schema, components: description.components }, await response.json());
      expect(ajv.errors, `${method} ${path}`).toBeNull();
      statuses.add(response.status);
    }
  }
  expect([...statuses]).toEqual(expect.arrayContaining([200, 202, 400]));
});

test('watchers and streamed text share a fixed number of Redis connections', async () => {
  const released = latch();
  const job = await stack.post(
    crew({ clarifier: async () => (await released, [complete('Specification')]) }),
    { approval: 'required' },
  );
  const connections = async () => Number(/connected_clients:(\d+)/.exec(await redis.info('clients'))[1]);
  const before = await connections();
  const watchers = Array.from({ length: 50 }, () => stack.client.follow(job.id));
  await Promise.all(watchers.map((watcher) => watcher.next()));
  const left = new AbortController();
  onTestFinished(() => left.abort());
  const listen = () =>
    new Promise(
      (resolve, reject) => void stack.client.deltas(job.id, left.signal, resolve).next().catch(reject),
    );
  await Promise.all(watchers.map(listen));
  expect(await connections()).toBeLessThanOrEqual(before);
  released.open();
  await stack.client.cancel(job.id);
  for (const watcher of watchers) {
    const rest = [];
    for await (const message of watcher) rest.push(message);
    expect(rest).toEqual((await stack.log(job)).slice(1));
  }
});

test('tail prints a line for each message, with no escapes, and filters', async () => {
  const all = await stack.cli(['tail', ownersJob.id]);
  expect(all.stdout.trimEnd().split('\n')).toHaveLength(ownersJob.messageCount);
  expect(all.stdout).toMatch(/clarifier +→ user +document +A plain specification\n/);
  const filtered = await stack.cli(['tail', ownersJob.id, '--task', '1', '--type', 'tool_call', '--json']);
  expect(JSON.parse(filtered.stdout)).toMatchObject({ sender: 'coder', metadata: { tool: 'write_file' } });

  const fleet = startCli(['tail', '--after', '0', '--agent', 'prd', '--full'], {
    env: { ...stack.cliEnv, FORCE_COLOR: '1' },
  });
  await fleet.printed(/34mprd.*document.*\n {4}## Requirements\n/);
  expect(await fleet.stop()).toBe(0);
});

test('status, jobs and workers print text, or JSON', async () => {
  const [status, jobs, workers] = await Promise.all(
    [['status', ownersJob.id], ['jobs', '--json'], ['workers']].map((args) => stack.cli(args)),
  );
  expect(status.stdout).toMatch(/Verified: 1 check passed[^]*1 +succeeded +Do part 1[^]*coder +1 model call/);
  expect(JSON.parse(jobs.stdout).items.at(-1)).toEqual(ownersJob);
  expect(workers.stdout).toMatch(/^coder +1 +\d/m);
});

test('deleting a finished job removes its files, its keys and its messages', async () => {
  const job = await stack.build(crew(), { approval: 'required' });
  await expect(stack.client.remove(job.id)).rejects.toMatchObject(refused(409, 'job_not_finished'));
  await stack.client.cancel(job.id);
  await jobArchived(redis, job);
  await stepsEnded(redis, job);
  await redis.del(await redis.keys(`*${job.id}*`));

  await stack.client.remove(job.id);
  await expect(stack.client.job(job.id)).rejects.toMatchObject(refused(404, 'job_not_found'));
  await until(
    async () =>
      !existsSync(join(stack.dataFolder, 'jobs', job.id)) && (await redis.keys(`*${job.id}*`)).length === 0,
  );
  const everything = [await stack.client.jobs(), await redis.xrange('{crewline}:messages', '-', '+')];
  expect(JSON.stringify(everything)).not.toContain(job.id);
});
