// What a bucket costs a step, and what a second executor gains with it.
import { assign, complete, crew, latch, run, write, type ScriptedCall } from '@crewline/testing';
import { BenchStack } from './bench-stack.ts';
import { figure, type Figure } from './figure.ts';
import { median, range } from './meters.ts';
import { uploadProject } from './text-project.ts';

const TASKS = 16;
const COMMANDS = 5;

/** From the first coder's first request to the last one's last. */
async function waitingCommandsMs(bench: BenchStack): Promise<number> {
  const allDone = latch<number>();
  let [startedAt, done] = [0, 0];
  const idea = bench.ideaFor(
    crew({
      planner: [range(TASKS).map((n) => assign(n + 1, { depends_on: [] }))],
      async coder({ turn, task }) {
        startedAt ||= performance.now();
        if (turn < COMMANDS) return [run(`sleep 1; echo ${turn} >> part${task}.txt`)];
        if (++done === TASKS) allDone.open(performance.now());
        return allDone.then(() => [complete()]);
      },
    }),
  );
  const id = await bench.post({ idea, pipeline: 'plan' });
  const ms = (await allDone) - startedAt;
  await bench.stack.client.cancel(id);
  await bench.quiet();
  return ms;
}

export async function benchExecutors(): Promise<Figure[]> {
  await using bench = await BenchStack.start({ store: 'bucket', services: ['gateway', 'planner'] });
  await bench.stack.serve('coder', { CREWLINE_CONCURRENCY: String(TASKS) });
  const times = [];
  for (const _ of range(2)) {
    await bench.stack.serve('tool-executor', { CREWLINE_CONCURRENCY: '4' });
    times.push(await waitingCommandsMs(bench));
  }
  const [one = NaN, two = NaN] = times;
  return [
    figure('Two executors over one, on commands that wait, with a bucket', one / two, '×', { atLeast: 1.8 }),
    figure(`… ${TASKS * COMMANDS} commands of 1 s on one executor with four slots`, one / 1000, 's'),
  ];
}

const CHANGES: Record<string, (turn: number) => ScriptedCall> = {
  write_file: (turn) => write('module0/file0.txt', `Turn ${turn}\n`),
  'a command': (turn) => run(`echo Turn ${turn} > module0/file0.txt`),
};
const [WARM_UP, MEASURED] = [40, 40];

/** For each way to change a file: from the model's reply to its next request. */
async function changeMs(bench: BenchStack, files: number): Promise<number[]> {
  const [changes, each] = [Object.values(CHANGES), WARM_UP + MEASURED];
  const times: number[] = [];
  const ended = latch();
  const idea = bench.ideaFor(
    crew({
      planner: [[assign(1)]],
      coder({ turn }) {
        times[turn] = performance.now();
        const change = changes[Math.floor(turn / each)];
        if (!change) ended.open();
        return change ? [change(turn)] : new Promise(() => {});
      },
    }),
  );
  const id = await bench.post({ idea, pipeline: 'plan', upload: await uploadProject(bench.stack, files) });
  await ended;
  await bench.stack.client.cancel(id);
  await bench.quiet();
  const took = (turn: number) => (times[turn + 1] ?? NaN) - (times[turn] ?? NaN);
  return changes.map((_, at) => median(range(MEASURED).map((n) => took(at * each + WARM_UP + n))));
}

export async function benchSaving(): Promise<Figure[]> {
  async function timesOn(store: string) {
    await using bench = await BenchStack.start({
      store,
      services: ['gateway', 'planner', 'coder', 'tool-executor'],
      config: 'agents: { coder: { maxTurns: 1000, contextTokens: 1000000 } }',
    });
    return { small: await changeMs(bench, 500), large: await changeMs(bench, 5_000) };
  }
  const [folder, bucket] = [await timesOn('folder'), await timesOn('bucket')];
  return Object.keys(CHANGES).flatMap((name, at) =>
    (['small', 'large'] as const).map((size) => {
      const [local = NaN, remote = NaN] = [folder[size][at], bucket[size][at]];
      const times = `${remote.toFixed(0)} ms with a bucket over ${local.toFixed(0)} ms`;
      const files = size === 'small' ? '500' : '5,000';
      return figure(`One of ${files} files changed by ${name}: ${times}`, remote / local, '×', { under: 2 });
    }),
  );
}
