// Files change only in tasks. So a phase whose agent writes files gets a task from the pipeline itself.
import { FIRST_EARLY_TASK, noUsage } from '@crewline/contracts';
import type { BuildChange } from '../job/change.ts';
import { hasEarlierWork, isEarlyTask, runOf } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import { instruct } from '../runs/runs.ts';
import type { Task, Work } from './task-state.ts';

type Assignee = Pick<Task, 'agent' | 'role'>;
type NewTask = Assignee &
  Pick<
    Task,
    | 'number'
    | 'title'
    | 'description'
    | 'dependsOn'
    | 'requirements'
    | 'check'
    | 'replaces'
    | 'assignedBy'
    | 'isRepair'
  >;

export const unstartedWork = (attempt: number): Work => ({
  attempt,
  stage: 'waiting',
  base: null,
  snapshot: null,
  result: '',
  checkResult: null,
  failedChecks: 0,
  failedSnapshot: null,
  isFlaky: false,
  restored: [],
  problem: null,
});

export function unstartedTask(task: NewTask): Task {
  return {
    ...task,
    ...unstartedWork(1),
    attempts: [],
    commit: null,
    conflictRounds: 0,
    conflicts: [],
    files: [],
    changedCode: false,
    changedTests: [],
    usage: noUsage,
  };
}

export function nextTaskNumber({ tasks }: BuildState): number {
  let number = Math.max(0, ...tasks.filter((task) => !isEarlyTask(task)).map((task) => task.number)) + 1;
  while (tasks.some((task) => task.number === number)) number++;
  return number;
}

export function addOwnTask(
  change: BuildChange,
  { agent, role }: Assignee,
  title: string,
  description: string,
  conflicts: string[] = [],
): void {
  const { state } = change;
  const isEarly = state.brief.pipeline.phases
    .slice(state.phaseIndex + 1)
    .some((phase) => phase.role === 'plans');
  const number = isEarly
    ? Math.max(FIRST_EARLY_TASK, ...state.tasks.map((task) => task.number + 1))
    : nextTaskNumber(state);
  const check = role === 'builds' ? state.brief.check : null;
  const unplanned = {
    dependsOn: [],
    requirements: [],
    replaces: null,
    assignedBy: null,
    isRepair: state.stage.kind === 'repairing' || (role === 'builds' && hasEarlierWork(state)),
  };
  state.tasks.push({
    ...unstartedTask({ number, agent, role, title, description, check, ...unplanned }),
    conflicts,
  });
  change.say('pipeline', agent, 'task', `Task ${number}: ${title}\n\n${description}`, {
    task: number,
    title,
    check,
  });
}

/** What is wrong with the code, and what a planner, or an agent that works alone, should do about it. */
export interface RepairRequest {
  title: string;
  facts: string;
  toPlanner: string;
  toBuilder: string;
}

/** The latest task of the planner or agent that builds the code. The job must have a task. */
function leadTask({ id, tasks }: BuildState): Task {
  const task =
    tasks.findLast(({ role, isRepair, assignedBy }) => role === 'builds' && (assignedBy || !isRepair)) ??
    tasks.findLast(({ role }) => role === 'builds') ??
    tasks.at(-1);
  if (!task) throw new Error(`${id} has no task`);
  return task;
}

/** Sends a request to the planner, or without one to whoever built the code. */
export function sendBack(change: BuildChange, request: RepairRequest): void {
  const { assignedBy } = leadTask(change.state);
  if (!assignedBy) return sendToBuilder(change, request);
  instruct(
    change,
    runOf(change.state, assignedBy.runId),
    'feedback',
    `${request.facts}\n\n${request.toPlanner}`,
  );
}

export function sendToBuilder(
  change: BuildChange,
  { title, facts, toBuilder }: Omit<RepairRequest, 'toPlanner'>,
): void {
  addOwnTask(change, leadTask(change.state), title, `${facts}\n\n${toBuilder}`);
}
