// What stands between a job whose checks all pass and "verified".
import { listNames, type Retired } from '@crewline/contracts';
import { parentOf } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import type { Task } from '../tasks/task-state.ts';
import { traceRequirements } from './checks.ts';
import { statedGaps } from './remarks.ts';

export interface Shortfall {
  unchecked: { id: string; missing: string }[];
  /** No test tells the result from the code without the job's work, and the user has given no check that decides. */
  lacksEvidence: boolean;
  flaky: string[];
  testerUnrun: string[];
  weakened: Retired[];
}

export function shortfallOf(state: BuildState): Shortfall {
  const { evidence, isUsersWord, flaky, testerUnrun, retired } = state.verification;
  const unchecked = traceRequirements(state).flatMap(({ id, status, missing }) =>
    status === 'checked' ? [] : { id, missing: missing ?? 'no check ran' },
  );
  return {
    unchecked,
    lacksEvidence: unchecked.length === 0 && evidence.length === 0 && !isUsersWord && flaky.length === 0,
    flaky,
    testerUnrun,
    weakened: retired.filter(({ isAllowed }) => !isAllowed),
  };
}

/** Each says what is missing, and what would supply it. The job is verified if there are none. */
export function gapsOf(state: BuildState): string[] {
  const { results, gaps, requirements } = state.verification;
  const { unchecked, lacksEvidence, flaky, testerUnrun, weakened } = shortfallOf(state);
  const users = results.find(({ source, status }) => source === 'user' && status !== 'passed');
  const start = results.find(({ source, status }) => source === 'run' && status === 'not_checked');
  const hasPrd = state.brief.pipeline.phases.some(({ role }) => role === 'lists-requirements');
  // The baseline includes that job's faults, so they would pass for the project's own.
  const unseen = parentOf(state)?.inheritance.unchecked;
  const mayHide = !!state.brief.deliver || results.some(({ status }) => status === 'failed_before');
  return [
    ...gaps,
    unseen &&
      mayHide &&
      `This builds on work of ${unseen} that was never checked. Retry that job, and follow up the retry.`,
    users && `Your check did not run: ${users.note}.`,
    start && !state.project.base && `The run command could not be tried: ${start.note}.`,
    hasPrd &&
      Object.keys(requirements).length === 0 &&
      'The PRD lists no requirements, so none could be checked.',
    unchecked.length > 0 &&
      `No evidence for ${unchecked.map(({ id }) => id).join(', ')}: each needs a test of its own that passes, and fails on hollow code.`,
    lacksEvidence &&
      "No test fails without this job's work. Retry it and ask for one, or retry it with a --check of your own.",
    flaky.length > 0 && `Flaky, since it both passed and failed on the same code: ${listNames(flaky, 5)}.`,
    testerUnrun.length > 0 && `No test of the tester's ran: ${listNames(testerUnrun, 5)}.`,
    weakened.length > 0 &&
      `Changed or removed without permission: ${listNames(
        weakened.map(({ test }) => test),
        5,
      )}. If that is intended, name it with --retire in a follow-up.`,
    ...statedGaps(state),
  ].filter((gap) => typeof gap === 'string');
}

/** A failed task that nothing made up for: no later task that worked, and no evidence that its work is there. */
export function unfixedTask({ tasks, verification }: BuildState): Task | undefined {
  const isLater = (task: Task, failed: Task) =>
    task.assignedBy && task.assignedBy.runId === failed.assignedBy?.runId
      ? task.assignedBy.replyIndex > failed.assignedBy.replyIndex
      : tasks.indexOf(task) > tasks.indexOf(failed);
  const isFixed = (failed: Task) =>
    tasks.some(
      (task) => task.stage === 'succeeded' && task.agent === failed.agent && isLater(task, failed),
    ) ||
    verification.results.some(
      ({ command, status }) => command === failed.check && status === 'passed' && failed.commit,
    ) ||
    (failed.requirements.length > 0 &&
      failed.requirements.every((id) => verification.requirements[id]?.status === 'checked'));
  return tasks.findLast((task) => task.stage === 'failed' && !isFixed(task));
}
