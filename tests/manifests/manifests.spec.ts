import { agentNames, serviceNames } from '@crewline/contracts';
import { latch, ROOT, temporaryFolder, TestStack, until } from '@crewline/testing';
import { Queue, Worker } from 'bullmq';
import { execa } from 'execa';
import { Redis } from 'ioredis';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { startApiServer } from './api-server.ts';

const QUEUE_PREFIX = '{crewline}:queue';

const folder = temporaryFolder();
afterAll(() => rmSync(folder, { recursive: true, force: true }));
const deploy = join(folder, 'deploy');
cpSync(join(ROOT, 'deploy'), deploy, { recursive: true });
cpSync(join(deploy, 'secrets.env.example'), join(deploy, 'secrets.env'));

const { stdout } = await execa('kubectl', ['kustomize', deploy]);
const objects = parseAllDocuments(stdout).map((document) => document.toJS());
const all = (kind) => objects.filter((object) => object.kind === kind);
const one = (kind, name) => all(kind).find(({ metadata }) => metadata.name === name);
const podOf = (service) => one('Deployment', service).spec.template.spec;

test("Kubernetes' API server takes them, and finds only the executor short of the restricted standard", async () => {
  const server = await startApiServer(folder);
  onTestFinished(() => server.stop());
  const apply = (...items) =>
    server.kubectl(['apply', '--validate=strict', '--filename=-'], {
      input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    });
  const executor = one('Deployment', 'tool-executor');
  const others = objects.filter((object) => object !== executor && !object.apiVersion.startsWith('keda.sh/'));

  expect((await apply(...others)).stderr).toBe('');
  expect((await apply(executor)).stderr).toMatch(/would violate PodSecurity.*AppArmor/);
  await expect(apply({ ...executor, spec: { ...executor.spec, replicaz: 2 } })).rejects.toThrow(/replicaz/);
});

test('every service has a Deployment, and no other is there', () => {
  const served = all('Deployment').map(({ metadata }) => podOf(metadata.name).containers[0].args.join(' '));
  expect(new Set(served)).toEqual(new Set(serviceNames.map((service) => `serve ${service}`)));
});

describe.each(serviceNames)('%s', (service) => {
  const { containers, volumes, terminationGracePeriodSeconds } = podOf(service);
  const [container] = containers;

  test('has probes, resources and the time to drain', () => {
    expect(container).toMatchObject({
      livenessProbe: { httpGet: { path: '/healthz' } },
      readinessProbe: { httpGet: { path: '/readyz' } },
      resources: { requests: { cpu: expect.any(String) }, limits: { memory: expect.any(String) } },
    });
    expect(terminationGracePeriodSeconds).toBeGreaterThan(610);
  });

  test('gets only the secrets and the files that it needs', () => {
    const isAgent = agentNames.includes(service);
    const [secret] = all('Secret');
    const given = container.env.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef ?? []);
    const needed = [
      'REDIS_PASSWORD',
      ...(isAgent ? ['OPENAI_API_KEY'] : ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY']),
    ];
    if (service === 'gateway') needed.push('CREWLINE_ACCESS_KEYS', 'CREWLINE_WEBHOOK_SECRET');

    expect(new Set(given.map(({ key }) => key))).toEqual(new Set(needed));
    for (const { name, key } of given)
      expect([name, key in secret.data]).toEqual([secret.metadata.name, true]);
    expect(container.envFrom.filter((source) => source.secretRef)).toEqual([]);
    expect(volumes.some(({ name, emptyDir }) => name === 'data' && emptyDir)).toBe(!isAgent);
    expect(volumes.filter((volume) => volume.persistentVolumeClaim)).toEqual([]);
    // Kubernetes expands only the variables that come earlier.
    const order = ['REDIS_PASSWORD', 'REDIS_URL'];
    expect(container.env.map(({ name }) => name).filter((name) => order.includes(name))).toEqual(order);
  });
});

describe.each(['coder', 'tool-executor'])('KEDA, for %s,', (service) => {
  const { scaleTargetRef, triggers, advanced } = one('ScaledObject', service).spec;

  test('adds a pod for as many steps as one runs, and can reach Redis', () => {
    const settings = all('ConfigMap').find(({ data }) => data.CREWLINE_CONCURRENCY).data;
    expect(scaleTargetRef.name).toBe(service);
    expect(advanced.scalingModifiers.target).toBe(settings.CREWLINE_CONCURRENCY);
    for (const { authenticationRef, metadata } of triggers) {
      const [password] = one('TriggerAuthentication', authenticationRef.name).spec.secretTargetRef;
      expect(one('Secret', password.name).data).toHaveProperty(password.key);
      expect(metadata.address).toBe(`redis.${one('Service', 'redis').metadata.namespace}.svc:6379`);
    }
  });

  test('counts waiting, prioritised and active steps', async () => {
    const stack = await TestStack.start({ services: ['gateway'] });
    const connection = new Redis(stack.redis.url, { maxRetriesPerRequest: null });
    const queue = new Queue(service, { connection, prefix: QUEUE_PREFIX });
    const released = latch();
    const worker = new Worker(service, () => released, { connection, prefix: QUEUE_PREFIX });
    onTestFinished(async () => {
      released.open();
      await Promise.all([worker.close(), queue.close()]);
      connection.disconnect();
      await stack.stop();
    });
    const add = (count, opts) => queue.addBulk(Array.from({ length: count }, () => ({ name: 'step', opts })));
    await add(3);
    await until(async () => (await queue.getActiveCount()) === 1);
    await add(4, { priority: 1 });
    await add(8, { delay: 3_600_000 });

    // KEDA's Redis scaler takes the size of a key, by the command that suits its type.
    const size = async (key) =>
      (await connection.type(key)) === 'zset' ? connection.zcard(key) : connection.llen(key);
    const counts = {};
    for (const { name, metadata } of triggers) counts[name] = await size(metadata.listName);
    const total = runInNewContext(advanced.scalingModifiers.formula, { ...counts });

    expect(counts).toMatchObject({ active: 1, waiting: 2, prioritized: 4 });
    const { waiting, active } = (await stack.client.workers()).queues[service];
    expect([total, waiting + active]).toEqual([7, 7]);
  });
});
