// How the tester's files and checks fared among all the checks.
import type { CheckResult } from '@crewline/contracts';
import { isSourceFile } from '@crewline/workspace';
import { testsThat, testsOf } from './baseline.ts';
import type { Trial } from './trial.ts';
import { NO_TESTS_NOTE } from './verdict.ts';

export async function unrunByTester({
  plan,
  runs,
  testerFiles,
  isTesters,
  repository,
  base,
  commit,
}: Trial): Promise<string[]> {
  const hasRun = [...testsOf(runs)].some(([name, status]) => status !== 'skipped' && isTesters(name));
  if (hasRun) return [];
  const commands = plan.checks.flatMap(({ source, command }) => (source === 'tester' ? command : []));
  const empty = runs.filter(
    ({ command, note, status, tests }) =>
      commands.includes(command) &&
      (note === NO_TESTS_NOTE ||
        (status === 'passed' && tests.size > 0 && testsThat(tests, 'passed').length === 0)),
  );
  if (commands.length > 0) return empty.map(({ command }) => command);
  const added = (await repository.changes(base, commit)).filter(({ kind }) => kind === 'added');
  const newFiles = added.flatMap(({ path }) => (testerFiles.includes(path) ? path : []));
  return newFiles.filter(isSourceFile);
}

export async function failuresOf(trial: Trial, results: CheckResult[]) {
  const { runner, runs, head, oldTests, plan, testerFiles, isTesters } = trial;
  const [failing, testerFailures] = [new Set<string>(), new Set<string>()];
  for (const { command } of results.filter(({ status }) => status === 'failed')) {
    const run = runs.find((other) => other.command === command);
    const names = run ? testsThat(run.tests, 'failed').filter((name) => oldTests.get(name) !== 'failed') : [];
    for (const name of names.length > 0 ? names : [command]) failing.add(name);
    const own = names.filter(isTesters);
    for (const name of own) testerFailures.add(name);
    if (!run || own.length > 0) continue;
    let isTheirs = plan.checks.some((check) => check.source === 'tester' && check.command === command);
    // A file of the tester's that does not compile, or that a linter refuses, fails without naming a test.
    if (!isTheirs && testerFiles.length > 0) {
      await runner.switchTo(head);
      isTheirs = (await runner.run(run)).status === 'passed';
    }
    if (isTheirs) for (const name of names.length > 0 ? names : [command]) testerFailures.add(name);
  }
  return {
    failing: [...failing],
    testerFailures: [...testerFailures],
  };
}
