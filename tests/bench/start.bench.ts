import type { CrewlineClient } from '@crewline/client';
import {
  cleanEnvironment,
  crew,
  modelEnvironment,
  ScriptedModel,
  signIn,
  startCli,
  temporaryFolder,
} from '@crewline/testing';
import { rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { figure, type Figure } from './figure.ts';
import { median, residentMb } from './meters.ts';

/** V8 gives memory back only once a process has been quiet for some seconds. */
const [JUST_IDLE_SECONDS, IDLE_SECONDS] = [4, 45];

/** Starts `crewline up` on a new data folder. */
async function withStack<Result>(use: (client: CrewlineClient) => Promise<Result>) {
  const cwd = temporaryFolder();
  const model = await ScriptedModel.start();
  model.play('Greet', crew());
  const env = { ...cleanEnvironment(), ...modelEnvironment(model), CREWLINE_PORT: '0' };
  const startedAt = performance.now();
  const up = startCli(['up'], { cwd, env });
  try {
    const { client } = await signIn(up);
    return { readyMs: performance.now() - startedAt, result: await use(client) };
  } finally {
    await up.stop();
    model.stop();
    await rm(cwd, { recursive: true, force: true });
  }
}

async function idleMemory(client: CrewlineClient, when: string): Promise<Figure[]> {
  const workers = (await client.workers()).items;
  const largest = async (afterSeconds: number, target?: { under: number }) => {
    const [first] = await sleep(afterSeconds * 1000).then(() =>
      workers
        .map(({ service, pid }) => ({ service, mb: residentMb(pid, 'now') }))
        .sort((a, b) => b.mb - a.mb),
    );
    const measure = `Memory ${afterSeconds} s ${when}: the largest service (${first?.service})`;
    return figure(measure, first?.mb ?? NaN, 'MB', target);
  };
  return Promise.all([largest(JUST_IDLE_SECONDS), largest(IDLE_SECONDS, { under: 100 })]);
}

export async function benchStart(): Promise<Figure[]> {
  const bare = [await withStack(async () => {}), await withStack(async () => {})];
  const used = await withStack(async (client) => {
    const fresh = await idleMemory(client, 'after the start');
    const { id } = await client.submit({ idea: 'Greet', approval: 'auto' });
    const { status } = await client.job(id, { wait: 300 });
    if (status !== 'succeeded') throw new Error(`The job is ${status}`);
    return [...fresh, ...(await idleMemory(client, 'after a job'))];
  });
  const readyMs = median([...bare, used].map((round) => round.readyMs));
  return [figure('`crewline up` to ready, median', readyMs / 1000, 's', { under: 3 }), ...used.result];
}
