import type { Job } from '@crewline/contracts';
import { assign, complete, crew, run, until, write } from '@crewline/testing';
import { setTimeout as sleep } from 'node:timers/promises';
import { BenchStack } from './bench-stack.ts';
import { figure, type Figure } from './figure.ts';
import { median, milliseconds, range } from './meters.ts';
import { uploadProject } from './text-project.ts';

const MODEL_MS = 2_000;
/** The clarifier, the PRD, the plan, a coder's two turns, and the planner's last word. */
const CRITICAL_CALLS = 6;

function assertSucceeded({ status, reason }: Job): void {
  if (status !== 'succeeded') throw new Error(`The job is ${status}: ${reason?.message}`);
}

export async function benchParallelTasks(): Promise<Figure[]> {
  await using bench = await BenchStack.start();
  const check = (task: number | null) => `test "$(sh part${task}.sh)" = ${task}`;
  const script = crew({
    planner: [
      range(8).map((n) => assign(n + 1, { depends_on: [], requirements: ['FR-1'], check: check(n + 1) })),
    ],
    coder: ({ turn, task }) =>
      turn === 0 ? [write(`part${task}.sh`, `echo ${task}\n`), run(check(task))] : [complete()],
  });
  assertSucceeded(await bench.stack.build(crew()));
  const jobMs = await milliseconds(async () =>
    assertSucceeded(await bench.stack.build((call) => sleep(MODEL_MS).then(() => script(call)))),
  );
  const measure = 'A job of eight independent tasks over its critical path of model calls';
  return [figure(measure, jobMs / (CRITICAL_CALLS * MODEL_MS), '×', { atMost: 1.2 })];
}

/**
 * The planner assigns three tasks one at a time, and then two together, of which the second must be merged
 * with the first. Times are taken at the model: from one agent's reply to the next agent's request.
 */
export async function benchLargeRepository(): Promise<Figure[]> {
  await using bench = await BenchStack.start();
  const { stack } = bench;
  const plans = [[assign(1)], [assign(2)], [assign(3)], [4, 5].map((n) => assign(n, { depends_on: [] }))];
  const plannerAt: number[] = [];
  const begunAt: number[] = [];
  const doneAt: number[] = [];
  const script = crew({
    planner({ turn }) {
      plannerAt[turn] = performance.now();
      return plans[turn] ?? [complete()];
    },
    async coder({ turn, task }) {
      const index = (task ?? 0) - 1;
      begunAt[index] ??= performance.now();
      if (turn === 0) return [write(`module${task}/file0.txt`, `Changed by task ${task}.\n`)];
      if (task === 5)
        await until(async () => (await stack.client.job(job.id)).tasks[3]?.status === 'succeeded');
      doneAt[index] = performance.now();
      return [complete()];
    },
    // The request for evidence.
    task6: [],
  });
  const job = await stack.post(script, { pipeline: 'plan', upload: await uploadProject(stack, 5_000) });
  assertSucceeded(await stack.settled(job));

  const between = (from?: number, to?: number) => (to ?? NaN) - (from ?? NaN);
  const setUpMs = median(range(3).map((n) => between(plannerAt[n], begunAt[n])));
  const mergeMs = median(range(3).map((n) => between(doneAt[n], plannerAt[n + 1])));
  const threeWayMs = between(doneAt[4], plannerAt[4]);
  return [
    figure("5,000 files: a task's set-up and merge, median", setUpMs + mergeMs, 'ms', { under: 1_000 }),
    figure('5,000 files: the same when main has moved meanwhile', setUpMs + threeWayMs, 'ms', {
      under: 1_000,
    }),
    figure('5,000 files: the set-up alone', setUpMs, 'ms'),
  ];
}
