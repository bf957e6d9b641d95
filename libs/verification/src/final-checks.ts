import type { Check, CheckResult } from '@crewline/contracts';
import { readProject, type ProjectShape } from '@crewline/ecosystems';
import type { Repository } from '@crewline/workspace';
import { CheckRunner, type CheckSite } from './check-runner.ts';
import { isTestSupport } from './test-files.ts';

export interface FinalChecks {
  /** The commit that the job began from, and the one to verify, with what its files show. */
  base: string | null;
  commit: string;
  project: ProjectShape;
  assigned: Check[];
  /** For each task whose check has still to be proven: the commits before and after the work that it checks. */
  unproven: Map<number, { from: string | null; to: string | null }>;
}

/** Runs the assigned checks and the project's own. `proofs` says, by task, whether a check fails without its code. */
export async function runFinalChecks(
  site: CheckSite,
  { base, commit, project, assigned, unproven }: FinalChecks,
) {
  const { repository } = site.checkout;
  const shown = project.checks
    .filter((command) => !assigned.some((check) => check.command === command))
    .map((command): Check => ({ source: 'project', task: null, command }));
  const checks = [...assigned, ...shown];

  await using runner = await CheckRunner.open(
    site,
    commit,
    checks.map(({ command }) => command),
    project,
  );
  const results: CheckResult[] = [];
  for (const check of checks) results.push(await runner.run(check));
  if (runner.installProblem) results.unshift(runner.installProblem);

  const proofs = await proveChecks(repository, runner, results, unproven);
  if (base) await excuseOldFailures(repository, runner, results, base);
  return { results, proofs };
}

/** A check proves something only if it fails on its task's base commit plus the task's test files. */
async function proveChecks(
  repository: Repository,
  runner: CheckRunner,
  results: CheckResult[],
  unproven: FinalChecks['unproven'],
) {
  const proofs: Record<number, boolean> = {};
  for (const [task, { from, to }] of unproven) {
    const result = results.find((check) => check.source === 'task' && check.task === task);
    if (result?.status !== 'passed') continue;
    const changes = await repository.changes(from, to);
    const tests = changes.filter(({ kind, path }) => kind !== 'deleted' && isTestSupport(path));
    await runner.switchTo(await repository.overlay(from, tests));
    proofs[task] = (await runner.run(result)).status === 'failed';
  }
  return proofs;
}

/** A check that nobody asked this job to fix, and that failed before it, is reported apart. */
async function excuseOldFailures(
  repository: Repository,
  runner: CheckRunner,
  results: CheckResult[],
  base: string,
) {
  const suspects = results.filter(
    ({ source, status }) => status === 'failed' && source !== 'user' && source !== 'task',
  );
  if (suspects.length === 0) return;
  const { checks } = await readProject(repository, base);
  await runner.switchTo(base);
  for (const result of suspects.filter(
    ({ source, command }) => source !== 'project' || checks.includes(command),
  )) {
    const before = result.source === 'install' ? await runner.install() : await runner.run(result);
    if (before?.status === 'failed') result.status = 'failed_before';
  }
}
