// What is pushed is what was verified. So when the remote has moved, the work moves onto it and meets the checks again.
import { listNames, TASK_AGENT } from '@crewline/contracts';
import { startBaseline } from '../baseline/baseline.ts';
import { activeChecks, earlierFailures } from '../gate/checks.ts';
import { startVerifying } from '../gate/verifying.ts';
import { initialEvidence } from '../job/blank-state.ts';
import type { BuildChange } from '../job/change.ts';
import type { Rebased } from '../job/events.ts';
import { codersHead } from '../job/lookups.ts';
import { paragraphs, listPaths } from '../phases/prompt-parts.ts';
import { addOwnTask } from '../tasks/own-tasks.ts';
import type { Task } from '../tasks/task-state.ts';
import { refuseDelivery } from './delivery.ts';

export function rebased(change: BuildChange, event: Rebased): void {
  const { state } = change;
  const { project, delivery, tester } = state;
  if (!delivery.rebase) return;
  const { base: fork, upstream, isOwnBranch } = delivery.rebase;
  const moved = (commit: string | null) => event.moved[commit ?? ''] ?? fork;
  const head = moved(codersHead(state));
  const { results } = state.verification;
  const passed = results.flatMap(({ source, status, command }) =>
    source === 'earlier' && status === 'passed' ? command : [],
  );
  // It may have lost files to the remote's, and is then asked again.
  Object.assign(state.gate, earlierFailures(state, head), { owed: passed, askedTester: false });
  if (event.withEarlierTests) {
    const [task, commands] = [
      state.tasks.at(-1)?.number ?? 0,
      activeChecks(state).map(({ command }) => command),
    ];
    state.testEdits.push({
      task,
      before: event.withEarlierTests,
      after: head,
      commands,
      mayBeCorrection: true,
    });
  }
  state.project = {
    ...project,
    origin: isOwnBranch ? project.origin : fork,
    base: moved(project.base),
    head,
    setup: event.setup,
  };
  for (const result of state.phaseResults) result.commit = moved(result.commit);
  if (tester) Object.assign(tester, { base: moved(project.base), snapshot: event.testerSnapshot });
  Object.assign(delivery, { fork, upstream, rebase: null, rebases: delivery.rebases + 1 });
  if (!isOwnBranch) delivery.earlier = null;
  state.verification = initialEvidence().verification;
  change.announce(`Rebased onto ${upstream.slice(0, 7)}.`, { event: 'rebased' });
  if (event.commands) startBaseline(change, event.commands);
  else state.baseline = null;
  startVerifying(change);
}

/** Until a coder has resolved the conflicts, the job's own code stays as it was verified. */
export function rebaseConflicted(change: BuildChange, files: string[]): void {
  const { state } = change;
  state.stage = { kind: 'resolving' };
  const request = paragraphs(
    `The work is done, but the repository has changed meanwhile, and the two conflict in: ${listPaths(files)}. ` +
      'Your folder holds both, with conflict markers where they differ.',
    'Edit those files so that they keep what both sides meant, remove the markers, then call task_complete.',
  );
  addOwnTask(
    change,
    { agent: TASK_AGENT, role: 'builds' },
    'Resolve the conflicts with the remote',
    request,
    files,
  );
}

export function conflictsAnswered(change: BuildChange, task: Task): void {
  const { state } = change;
  if (task.stage === 'succeeded' && task.snapshot && state.delivery.rebase) {
    state.delivery.rebase.resolved = task.snapshot;
    state.stage = { kind: 'rebasing' };
    return;
  }
  // It was no part of the work, so the gate must not hold its failure against that.
  task.stage = 'cancelled';
  state.stage = { kind: 'delivering' };
  refuseDelivery(
    change,
    `The remote has changed ${listNames(task.conflicts, 5)} too, and the coder could not resolve the conflict.`,
  );
}
