import { assign, crew, until, write } from '@crewline/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import { BenchStack } from './bench-stack.ts';
import { figure, type Figure } from './figure.ts';
import { range } from './meters.ts';

const MODEL_MS = 1_000;
const CONCURRENCY = 8;
/** Twenty jobs of eight endless tasks keep more turns due than sixteen coders can take. */
const JOBS = 20;
const MEASURED_ROUNDS = 5;

export async function benchScaling(): Promise<Figure[]> {
  await using bench = await BenchStack.start({
    services: ['gateway', 'planner', 'tool-executor'],
    env: { CREWLINE_CONCURRENCY: String(CONCURRENCY) },
  });
  const { stack } = bench;
  const callTimes: number[] = [];
  const script = crew({
    planner: [range(8).map((n) => assign(n + 1, { depends_on: [] }))],
    coder({ turn }) {
      callTimes.push(performance.now());
      return sleep(MODEL_MS, [write('notes.txt', `Turn ${turn}\n`)]);
    },
  });
  await bench.postMany(JOBS, { idea: bench.ideaFor(script), pipeline: 'plan' });
  await until(async () => (await stack.client.workers()).queues.coder?.waiting === JOBS * 8);

  const figures = [];
  let running = 0;
  let rateOfOne: number | undefined;
  for (const coders of [1, 2, 4, 8, 16]) {
    await Promise.all(range(coders - running).map(() => stack.serve('coder')));
    running = coders;
    // Calls come in waves, so the count is a whole number of calls for each slot, after two to settle.
    const slots = coders * CONCURRENCY;
    const first = callTimes.length + 2 * slots;
    const calls = MEASURED_ROUNDS * slots;
    const endedAt = await until(() => callTimes[first + calls]);
    const rate = (1000 * calls) / (endedAt - (callTimes[first] ?? NaN));
    rateOfOne ??= rate;
    const measure = `${coders} coders, 1 s a model call: ${rate.toFixed(1)} steps a second, as a share of linear`;
    figures.push(
      coders === 1
        ? figure('1 coder, 1 s a model call', rate, 'steps a second')
        : figure(measure, (100 * rate) / (coders * rateOfOne), '%', { atLeast: 90 }),
    );
  }
  return figures;
}
