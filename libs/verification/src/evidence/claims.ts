// Which tests could be evidence, and for what.
import { requirementsNamedIn, type Evidence } from '@crewline/contracts';
import { isPageCheck, testsThat } from '../baseline.ts';
import type { SuiteRun } from '../check-runner.ts';
import type { Trial } from '../trial.ts';

/** A single test that passed, or a command that passed and gave no single results. */
export interface Claim extends Evidence {
  run: SuiteRun;
  isSingle: boolean;
  /** The one requirement that it is for. */
  requirement: string | null;
  /** It passed on the starting commit. */
  isOld: boolean;
}

const spelling = (command: string) =>
  command
    .replace(/\s+#[^'"]*$/, '')
    .replace(/\s+/g, ' ')
    .trim();

/** The commands that were given for one requirement and no other, with that requirement. */
export function ownCommands({ plan, runs }: Pick<Trial, 'plan' | 'runs'>): Map<SuiteRun, string> {
  return new Map(
    runs.flatMap((run) => {
      const alike = plan.checks.filter(({ command }) => spelling(command) === spelling(run.command));
      const [only, ...others] = new Set(alike.flatMap(({ requirements }) => requirements));
      return only && others.length === 0 ? [[run, only]] : [];
    }),
  );
}

/** The requirements in a test's name. An old test's id belongs to another PRD, unless the requirement came with it. */
export function namedFor({ plan, oldTests, isTesters }: Trial, test: string): string[] {
  const isStale = oldTests.has(test) && !isTesters(test) && !plan.inheritance?.failing.includes(test);
  const meant = requirementsNamedIn(
    test,
    plan.requirements.map(({ id }) => id),
  );
  return meant.filter((id) => !isStale || plan.requirements.some((one) => one.id === id && one.isInherited));
}

export function claimsOf(trial: Trial): Claim[] {
  const { runs, before, oldTests, isTesters } = trial;
  const own = ownCommands(trial);
  const failing = new Set(runs.flatMap(({ tests }) => testsThat(tests, 'failed')));
  const claims = new Map<string, Claim>();

  /** Of the commands that run a test, the narrowest says what it is for. */
  function requirementOf(test: string): string | null {
    const [id, another] = namedFor(trial, test);
    if (id && !another) return id;
    const [first, second] = [...own]
      .filter(([{ tests }]) => tests.has(test))
      .toSorted(([a], [b]) => a.tests.size - b.tests.size);
    const isTied = second && second[1] !== first?.[1] && second[0].tests.size === first?.[0].tests.size;
    return first && !isTied ? first[1] : null;
  }

  for (const run of runs.filter(({ status }) => status !== 'not_checked')) {
    for (const test of testsThat(run.tests, 'passed')) {
      if (claims.has(test) || failing.has(test)) continue;
      const isUpdated = isTesters(test) && namedFor(trial, test).length > 0;
      const by = oldTests.has(test) && !isUpdated ? 'project' : isTesters(test) ? 'tester' : 'coder';
      const isOld = oldTests.get(test) === 'passed';
      claims.set(test, { test, by, run, isSingle: true, requirement: requirementOf(test), isOld });
    }
    if (run.status !== 'passed' || run.tests.size > 0 || (run.source === 'project' && isPageCheck(run)))
      continue;
    const old = before.find(({ command }) => command === run.command);
    const by = authorOf(trial, run, old !== undefined);
    const requirement = own.get(run) ?? null;
    claims.set(run.command, {
      test: run.command,
      by,
      run,
      isSingle: false,
      requirement,
      isOld: old?.status === 'passed',
    });
  }
  return [...claims.values()];
}

export function authorOf({ plan }: Trial, { command }: SuiteRun, isProjects: boolean): Evidence['by'] {
  const sources = plan.checks.flatMap((check) => (check.command === command ? check.source : []));
  if (sources.includes('user')) return 'user';
  if (sources.includes('tester')) return 'tester';
  return isProjects || sources.includes('earlier') ? 'project' : 'coder';
}
