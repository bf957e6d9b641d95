// What one key's load does to the time of another key's small job.
import { CrewlineClient } from '@crewline/client';
import { assign, crew, run, until, type Script } from '@crewline/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import { BenchStack } from './bench-stack.ts';
import { figure, type Figure } from './figure.ts';
import { median, milliseconds, range } from './meters.ts';

const FLOOD = 2_000;
const MODEL_MS = 500;
const ROUNDS = 3;

const slowly =
  (script: Script): Script =>
  (call) =>
    sleep(MODEL_MS).then(() => script(call));

export async function benchFairness(): Promise<Figure[]> {
  const env = { CREWLINE_ACCESS_KEYS: 'admin:key-1,other:key-2', CREWLINE_ACCESS_KEY: 'key-1' };
  await using bench = await BenchStack.start({ env });
  const { stack } = bench;
  const other = new CrewlineClient({ url: stack.url, accessKey: 'key-2' });
  const idea = bench.ideaFor(slowly(crew()));
  async function buildSmallJob(): Promise<void> {
    const job = await stack.settled(await other.submit({ idea, approval: 'auto' }));
    if (job.verification.status !== 'passed') throw new Error(`The small job ended as ${job.status}.`);
  }
  async function smallJobMs(): Promise<number> {
    const times = [];
    for (const _ of range(ROUNDS)) times.push(await milliseconds(buildSmallJob));
    return median(times);
  }
  const alone = await smallJobMs();

  const planner = [range(100).map((index) => assign(index + 1, { depends_on: [] }))];
  const sleeper = await bench.post({
    idea: bench.ideaFor(crew({ planner, coder: () => [run('sleep 600')] })),
    approval: 'auto',
  });
  await until(async () => (await stack.client.job(sleeper)).reason?.code === 'workers_busy');
  const besideSleepers = await smallJobMs();
  await stack.client.cancel(sleeper);
  await bench.quiet();

  await bench.postMany(FLOOD, { idea, approval: 'auto' });
  const besideFlood = await smallJobMs();
  return [
    figure(`A small job alone, with a model that takes ${MODEL_MS} ms`, alone, 'ms'),
    figure("The same beside another key's 100 sleeping commands", besideSleepers / alone, '×', { under: 2 }),
    figure("The same beside another key's 2,000 jobs", besideFlood / alone, '×', { under: 2 }),
  ];
}
