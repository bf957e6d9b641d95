import { complete } from '@crewline/testing';
import { acceptance, fiveFunctions, project, source, tests } from '@crewline/testing/five-functions';
import { BenchStack } from './bench-stack.ts';
import { figure, type Figure } from './figure.ts';
import { median, range } from './meters.ts';

const JOBS = 5;
const MUTANT_SECONDS = 20;

/** The median time from "Running the checks" to their first result. */
async function finalChecksSeconds(mutantSeconds: number, hasTests: boolean): Promise<number> {
  await using bench = await BenchStack.start({ env: { CREWLINE_MUTANT_SECONDS: String(mutantSeconds) } });
  const { stack } = bench;
  // Tests that are all skipped run as long as these do, and leave nothing to try as evidence.
  const call = () => (hasTests ? 'test' : 'test.skip');
  const tester = [[...acceptance(tests({ call })), complete()]];
  const coder = [[...project(source(), tests({ call })), complete()]];
  const times = [];
  for (const _ of range(JOBS)) {
    const job = await stack.build(fiveFunctions({ coder, tester }));
    if ((job.verification.status === 'passed') !== hasTests)
      throw new Error(job.verification.summary ?? job.status);
    const log = await stack.log(job);
    const start = log.findIndex(({ metadata }) => metadata.event === 'verifying');
    const end = log.slice(start).find(({ metadata }) => metadata.event === 'check_ran');
    times.push((Date.parse(end?.timestamp ?? '') - Date.parse(log[start]?.timestamp ?? '')) / 1000);
    await bench.quiet();
  }
  return median(times);
}

export async function benchEvidence(): Promise<Figure[]> {
  const checks = await finalChecksSeconds(0, false);
  const evidence = (await finalChecksSeconds(0, true)) - checks;
  const mutants = (await finalChecksSeconds(MUTANT_SECONDS, true)) - checks - evidence;
  return [
    figure("A small project's final checks, with no evidence to try", checks, 's'),
    figure('… what the evidence adds', evidence, 's'),
    figure('… in runs of those checks', evidence / checks, '×', { under: 3 }),
    figure('… what the mutants add', mutants, 's', { atMost: MUTANT_SECONDS }),
  ];
}
