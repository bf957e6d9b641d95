// Plants one small change at a time in the job's code, to see what no test notices.
import type { Unnoticed } from '@crewline/contracts';
import { isEdgeCase, mutantsOf } from '@crewline/ecosystems';
import { testsThat } from '../baseline.ts';
import type { SuiteRun } from '../check-runner.ts';
import type { Trial } from '../trial.ts';
import { inOrderOfTrying, type Planted } from './mutant-order.ts';
import { parsableWork, storeTexts } from './variants.ts';

export interface MutantFindings {
  unnoticed: Unnoticed[];
  mutantsTried: number;
  /** The names of functions that can be emptied, all of them, with every test still passing. */
  untested: string[];
  untried: number;
}

const MOST_MUTANTS = 60;
/**
 * These are tried beyond the deadline. Functions that a requirement names bear on the verdict, which must not depend
 * on how busy the machine is. A few limits and refusals show whether the tests of a large project are thin.
 */
const REQUIRED = { named: 20, edgeCases: 5, suiteSeconds: 30 };

/** Whether a text speaks of this function, and does not just use its name as a word. */
export function namesFunction(text: string, name: string): boolean {
  const word = name.replace(/[^\w]/g, '\\$&');
  const isCoined = /[a-z][A-Z_]/.test(name);
  return new RegExp(isCoined ? `\\b${word}\\b` : `\\b${word}\\(|\`${word}\`|^${word}\\b`).test(text);
}

export async function tryMutants(trial: Trial, runs: SuiteRun[], deadline: number): Promise<MutantFindings> {
  const order = runs.toSorted((a, b) => a.seconds - b.seconds);
  const seconds = order.reduce((sum, run) => sum + run.seconds, 0);
  const mutants = order.length > 0 ? await mutantsToTry(trial) : [];
  const due = mutants.filter((one) => trial.plan.survivors?.some((old) => isRetryOf(one, old)) ?? true);
  const required = [
    ...due.filter(({ isNamed }) => isNamed).slice(0, REQUIRED.named),
    ...due.filter(({ change }) => isEdgeCase(change)).slice(0, REQUIRED.edgeCases),
  ];
  const survivors: Planted[] = [];
  const isInUntestedFunction = (mutant: Planted) =>
    mutant.kind === 'line' &&
    survivors.some((other) => other.kind === 'function' && isSamePlace(other, mutant));
  let [mutantsTried, untried] = [0, 0];
  for (const mutant of due) {
    if (isInUntestedFunction(mutant)) continue;
    const isRequired = required.includes(mutant) && seconds < REQUIRED.suiteSeconds;
    if (!isRequired && (performance.now() + seconds * 1000 > deadline || mutantsTried >= MOST_MUTANTS)) {
      untried++;
      continue;
    }
    if (mutantsTried === 0) await trial.runner.switchTo(trial.commit);
    const outcome = await runMutant(trial, mutant, order);
    if (outcome !== 'invalid') mutantsTried++;
    if (outcome === 'survived') survivors.push(mutant);
  }
  const emptied = mutants.filter(({ kind }) => kind === 'function');
  const isUntested = (name: string) =>
    emptied.every((mutant) => mutant.function !== name || survivors.includes(mutant));
  return {
    unnoticed: survivors
      .filter((mutant) => !isInUntestedFunction(mutant))
      .map(({ file, line, function: name, change }) => ({
        file: file.path,
        line,
        function: name,
        change,
      })),
    mutantsTried,
    untried,
    untested: [...new Set(emptied.flatMap(({ function: name }) => name ?? []))].filter(isUntested),
  };
}

/** It survived before, or was passed over because its whole function did. */
const isRetryOf = ({ file, line, change, function: name }: Planted, old: Unnoticed) =>
  old.file === file.path &&
  ((old.line === line && old.change === change) || (old.function === name && old.change === 'emptied'));

const isSamePlace = (a: Planted, b: Planted) =>
  a.file === b.file && a.function !== null && a.function === b.function;

async function mutantsToTry(trial: Trial): Promise<Planted[]> {
  const all: Planted[] = [];
  for await (const { file, text, earlier } of parsableWork(trial)) {
    for (const mutant of await mutantsOf(file.path, text, earlier)) {
      const { function: name, kind } = mutant;
      const isNamed =
        kind === 'function' &&
        name !== null &&
        trial.plan.requirements.some((requirement) => namesFunction(requirement.text, name));
      all.push({ ...mutant, file, isNamed });
    }
  }
  return inOrderOfTrying(all);
}

/** The check that notices moves to the front of `order`, since it will often notice the next one too. */
async function runMutant(
  trial: Trial,
  mutant: Planted,
  order: SuiteRun[],
): Promise<'noticed' | 'survived' | 'invalid'> {
  const { runner, repository, commit } = trial;
  await runner.switchCodeTo(
    await repository.overlay(commit, await storeTexts(trial, new Map([[mutant.file, mutant.apply()]]))),
  );
  const { install, build } = await runner.prepare();
  if (install ?? build) return 'invalid';
  for (const [index, run] of order.entries()) {
    const again = await runner.rerun(run, 2 + 3 * run.seconds);
    const isNoticed =
      (run.status === 'passed' && again.status !== 'passed') ||
      testsThat(run.tests, 'passed').some((name) => again.tests.get(name) === 'failed');
    if (!isNoticed) continue;
    order.unshift(...order.splice(index, 1));
    return 'noticed';
  }
  return 'survived';
}
