// What a whole job costs, and how that grows with its tasks and its files.
import { assign, complete, crew, write } from '@crewline/testing';
import { BenchStack } from './bench-stack.ts';
import { figure, type Figure } from './figure.ts';
import { cpuMs, milliseconds, range, residentMb, sum } from './meters.ts';
import { uploadProject } from './text-project.ts';

const JOBS = 50;

/** Of each process and its children, until every job is archived. */
async function cpuOf(bench: BenchStack, jobs: number, post: () => Promise<unknown>) {
  const [before, succeeded] = [bench.processes.map(({ pid }) => cpuMs(pid)), await bench.count('succeeded')];
  await post();
  await bench.quiet();
  if ((await bench.count('succeeded')) !== succeeded + jobs) throw new Error('Some job did not succeed');
  return bench.processes.map(({ name, pid }, at) => ({ name, ms: cpuMs(pid) - (before[at] ?? NaN) }));
}

const total = (costs: { ms: number }[]) => sum(costs.map(({ ms }) => ms));

export async function benchSmallJob(): Promise<Figure[]> {
  await using bench = await BenchStack.start();
  const post = () => bench.postMany(JOBS, { idea: bench.ideaFor(crew()), approval: 'auto' });
  await cpuOf(bench, JOBS, post);
  const costs = await cpuOf(bench, JOBS, post);
  const executor = costs.filter(({ name }) => name === 'tool-executor');
  return [
    figure("A whole small job's CPU: all processes, git and checks", total(costs) / JOBS, 'ms'),
    figure('… of which the executor and what it starts', total(executor) / JOBS, 'ms'),
  ];
}

export async function benchManyTasks(): Promise<Figure[]> {
  await using bench = await BenchStack.start({ env: { CREWLINE_BUDGET_TOKENS: '1000000000' } });
  async function cost(tasks: number) {
    const script = crew({
      // One reply holds at most 128 calls.
      planner: [0, 1].map((half) =>
        range(tasks / 2).map((n) => assign(half * (tasks / 2) + n + 1, { depends_on: [] })),
      ),
      coder: ({ turn, task }) =>
        turn === 0 && Number(task) <= tasks ? [write(`part${task}.txt`, `${task}\n`)] : [complete()],
    });
    return total(await cpuOf(bench, 1, () => bench.post({ idea: bench.ideaFor(script), pipeline: 'plan' })));
  }
  await cost(50);
  const [few, many] = [await cost(20), await cost(200)];
  return [
    figure('CPU of 200 tasks over 20', many / few, '×', { atMost: 11 }),
    figure('… of 200 tasks', many / 1000, 's'),
  ];
}

export async function benchManyFiles(): Promise<Figure[]> {
  async function cost(files: number) {
    await using bench = await BenchStack.start();
    await bench.stack.build(crew());
    const job = { idea: bench.ideaFor(crew()), upload: await uploadProject(bench.stack, files) };
    const ms = await milliseconds(() => cpuOf(bench, 1, () => bench.post({ ...job, approval: 'auto' })));
    return { ms, mb: Math.max(...bench.processes.map(({ pid }) => residentMb(pid, 'peak'))) };
  }
  const [small, large] = [await cost(5_000), await cost(50_000)];
  return [
    figure('A job on 50,000 files over one on 5,000: time', large.ms / small.ms, '×', { atMost: 11 }),
    figure('… the largest peak memory', large.mb / small.mb, '×', { atMost: 11 }),
    figure('… time on 50,000 files', large.ms / 1000, 's'),
    figure('… memory on 50,000 files', large.mb, 'MB'),
  ];
}
