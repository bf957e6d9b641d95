import { noFindings } from '@crewline/contracts';
import { attemptPlan, taskIn, type StepEvent } from '@crewline/pipeline';
import { earlierTests, isTestFile, verifyResult } from '@crewline/verification';
import { checkSite, type ProjectInput } from '../project-commands.ts';
import type { BuildInput } from '../step-input.ts';
import { withTestersFiles } from './tester.ts';

/** Next to no time, so only the mutants that decide a verdict are tried. The final checks try the rest on the winner. */
const MUTANT_SECONDS = 0.001;

/** Runs the final checks on one attempt at a task. */
export async function judgeAttempt(
  input: ProjectInput & BuildInput<'mutantSeconds'>,
): Promise<StepEvent<'judge'>> {
  const { state, step } = input;
  const { repository } = input.folder;
  const { base, snapshot } = taskIn(state, step.lane);
  const head = snapshot ?? base;
  if (!head) return { type: 'attempt_judged', findings: noFindings(), changedLines: 0 };

  const edited = base ? (await earlierTests(repository, base, head)).restored : [];
  const plan = attemptPlan(
    state,
    step.lane,
    edited.map(({ path }) => path),
  );
  const { commit, tests } = await withTestersFiles(state, repository, head);
  const findings = await verifyResult(await checkSite(input), plan, {
    head,
    commit,
    testerFiles: tests.map(({ path }) => path),
    mutantSeconds: Math.min(input.mutantSeconds, MUTANT_SECONDS),
  });
  // More tests must not count against an attempt.
  const counts = (await repository.lineCounts(base, head)).filter(({ path }) => !isTestFile(path));
  const lines = counts.reduce((sum, { added, removed }) => sum + added + removed, 0);
  return { type: 'attempt_judged', findings, changedLines: Math.max(lines, snapshot ? 1 : 0) };
}
