import type { TestEdit } from '@crewline/contracts';
import { hasEarlierWork } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import type { Task } from './task-state.ts';

/** The final checks run the tests again as they were: before this task, and when its check first failed. */
export function testEditsOf(state: BuildState, task: Task): TestEdit[] {
  const { tasks, project, retry } = state;
  const { number, commit, snapshot, failedSnapshot, check, isRepair } = task;
  const earlier = tasks.filter((other) => other.number !== number && other.commit);
  const edits: TestEdit[] = [];
  if (
    commit &&
    project.head &&
    (earlier.length > 0 || hasEarlierWork(state)) &&
    task.changedTests.length > 0
  ) {
    const commands = [
      ...earlier.flatMap((other) => other.check ?? []),
      ...(retry?.checks.map(({ command }) => command) ?? []),
    ];
    edits.push({ task: number, before: project.head, after: commit, commands, mayBeCorrection: isRepair });
  }
  if (check && snapshot && failedSnapshot && failedSnapshot !== snapshot)
    edits.push({
      task: number,
      before: failedSnapshot,
      after: snapshot,
      commands: [check],
      mayBeCorrection: true,
    });
  return edits;
}
