// Runs the benchmarks that the command line names, or all of them. docs/performance.md gives their methods.
import { errorMessage } from '@crewline/contracts';
import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { benchEvidence } from './evidence.bench.ts';
import { tableOf, type Figure } from './figure.ts';
import { benchPosts, benchWatchers } from './gateway.bench.ts';
import { benchInstall } from './install.bench.ts';
import { benchSandbox } from './sandbox.bench.ts';
import { benchLargeRepository, benchParallelTasks } from './tasks.bench.ts';
import { benchFinished, benchInFlight, benchWaiting } from './backlog.bench.ts';
import { benchExecutors, benchSaving } from './bucket.bench.ts';
import { benchManyFiles, benchManyTasks, benchSmallJob } from './growth.bench.ts';
import { benchFairness } from './fairness.bench.ts';
import { benchScaling } from './scaling.bench.ts';
import { benchScrolling } from './scrolling.bench.ts';
import { benchStart } from './start.bench.ts';
import { benchLongRun, benchStep } from './step.bench.ts';

const benchmarks = new Map<string, () => Promise<Figure[]>>([
  ['step', benchStep],
  ['long-run', benchLongRun],
  ['scaling', benchScaling],
  ['fairness', benchFairness],
  ['executors', benchExecutors],
  ['saving', benchSaving],
  ['job', benchSmallJob],
  ['many-tasks', benchManyTasks],
  ['many-files', benchManyFiles],
  ['start', benchStart],
  ['sandbox', benchSandbox],
  ['tasks', benchParallelTasks],
  ['repository', benchLargeRepository],
  ['install', benchInstall],
  ['evidence', benchEvidence],
  ['posts', benchPosts],
  ['watchers', benchWatchers],
  ['scrolling', benchScrolling],
  ['waiting', benchWaiting],
  ['in-flight', benchInFlight],
  ['finished', benchFinished],
]);

function refuse(problem: string): never {
  console.error(problem);
  process.exit(2);
}

if (process.platform !== 'linux') refuse('The benchmarks read /proc, so they need Linux.');
const names = process.argv.length > 2 ? process.argv.slice(2) : [...benchmarks.keys()];
const chosen = names.map((name) => ({
  name,
  run:
    benchmarks.get(name) ??
    refuse(`There is no benchmark "${name}". Choose from: ${[...benchmarks.keys()].join(', ')}.`),
}));

const load = () => loadavg()[0]?.toFixed(2);
const loadBefore = load();
const figures: Figure[] = [];

function report(status: number): never {
  const memory = `${(totalmem() / 1024 ** 3).toFixed(0)} GiB`;
  console.log(`${tableOf(figures)}

${cpus()[0]?.model}, ${availableParallelism()} cores, ${memory}, Node ${process.version}.
Load average ${loadBefore} before and ${load()} after; ${process.uptime().toFixed(0)} s in all.`);
  process.exit(status);
}
process.on('SIGINT', () => report(130));

let hasFailed = false;
for (const { name, run } of chosen) {
  const start = performance.now();
  process.stderr.write(`${name}: `);
  try {
    figures.push(...(await run()));
    console.error(`${((performance.now() - start) / 1000).toFixed(0)} s`);
  } catch (error) {
    hasFailed = true;
    console.error(`failed: ${errorMessage(error)}`);
  }
}

// A missed target is a figure to report. Only a benchmark that could not run is a failure.
report(hasFailed ? 1 : 0);
