// The tests and checks that the job itself wrote, run as they were before it changed them.
import type { CheckResult, Retired } from '@crewline/contracts';
import { fileOf } from '../authorship.ts';
import { testsThat } from '../baseline.ts';
import type { Trial } from '../trial.ts';
import { earlierTests } from './earlier-tests.ts';

/** Such a check never got as far as the code, so its failure said nothing about it. */
const BROKEN_IN_ITSELF =
  /: (command )?not found$|cannot open|can't open file|No such file or directory|Could not find '|file or directory not found|Missing script|syntax error|^SyntaxError|^Usage: check-page/im;

const isBrokenInItself = ({ output }: CheckResult) => BROKEN_IN_ITSELF.test(output);

/**
 * `isBacked` says that the tester's tests are evidence for every requirement. Only then may a coder or the planner
 * decide that a test of their own was wrong.
 */
export async function weakenedOwnTests(trial: Trial, isBacked: boolean): Promise<Retired[]> {
  const { site, repository, runner, plan, head, commit, oldTests } = trial;
  const retired = new Map<string, Retired>();

  for (const { task, before, after, commands, mayBeCorrection } of plan.edits) {
    const { restored, added } = await earlierTests(repository, before, after, head);
    if (restored.length === 0) continue;
    const tree = await repository.overlay(head, [...restored, ...added]);
    await runner.switchTo(tree);
    const passesNow = (command: string) =>
      trial.runs.some((run) => run.command === command && run.status !== 'failed');
    const all = new Set([...(await site.installer.describe(tree)).checks, ...commands]);
    for (const command of [...all].filter(passesNow)) {
      const run = await runner.run({ source: 'task', task, command });
      const failing =
        run.tests.size > 0 ? testsThat(run.tests, 'failed') : run.status === 'failed' ? [command] : [];
      for (const test of failing.filter(
        (name) => !oldTests.has(name) && !trial.before.some((old) => old.command === name),
      )) {
        const didNotLoad =
          (test === command || test === fileOf(test)) &&
          (isBrokenInItself(run) || /Cannot find module|ImportError|ModuleNotFoundError/.test(run.output));
        const isAllowed = mayBeCorrection ? isBacked || didNotLoad : isBacked && didNotLoad;
        const reason = `task ${task} changed or removed it, and it ${didNotLoad ? 'does not load' : 'fails'} as it was`;
        if (retired.get(test)?.isAllowed !== false)
          retired.set(test, { test, by: 'coder', reason, isProjects: false, isAllowed });
      }
    }
  }

  for (const { by, reason, ...check } of plan.replaced) {
    await runner.switchTo(commit);
    const run = await runner.run(check);
    if (run.status !== 'failed') continue;
    retired.set(check.command, {
      test: check.command,
      by,
      reason,
      isProjects: false,
      isAllowed: isBacked || isBrokenInItself(run),
    });
  }
  return [...retired.values()];
}
