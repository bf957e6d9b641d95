// Files change only in tasks. So a phase whose agent writes files gets a task from the pipeline itself.
import { FIRST_EARLY_TASK, noUsage } from '@crewline/contracts';
import type { BuildChange } from '../job/change.ts';
import { isEarlyTask, runOf } from '../job/lookups.ts';
import type { BuildState, Task } from '../job/state.ts';
import { instruct } from '../runs/runs.ts';

type Worker = Pick<Task, 'agent' | 'role'>;
type Order = Worker &
  Pick<
    Task,
    'number' | 'title' | 'description' | 'dependsOn' | 'requirements' | 'check' | 'replaces' | 'assignedBy'
  >;

export function unstartedTask(order: Order): Task {
  return {
    ...order,
    stage: 'waiting',
    base: null,
    snapshot: null,
    commit: null,
    result: '',
    checkResult: null,
    failedChecks: 0,
    conflictRounds: 0,
    conflicts: [],
    proven: null,
    files: [],
    changedTests: [],
    restored: [],
    problem: null,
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
  { agent, role }: Worker,
  title: string,
  description: string,
): void {
  const { state } = change;
  const isEarly = state.brief.pipeline.phases
    .slice(state.phaseIndex + 1)
    .some((phase) => phase.role === 'plans');
  const number = isEarly
    ? Math.max(FIRST_EARLY_TASK, ...state.tasks.map((task) => task.number + 1))
    : nextTaskNumber(state);
  const check = role === 'builds' ? state.brief.check : null;
  const unplanned = { dependsOn: [], requirements: [], replaces: null, assignedBy: null };
  state.tasks.push(unstartedTask({ number, agent, role, title, description, check, ...unplanned }));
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

/** Sends a request to whoever built the code. The job must have a task. */
export function sendBack(change: BuildChange, { title, facts, toPlanner, toBuilder }: RepairRequest): void {
  const { state } = change;
  const task = state.tasks.findLast(({ role }) => role === 'builds') ?? state.tasks.at(-1);
  if (!task) throw new Error(`${state.id} has no task`);
  if (task.assignedBy)
    instruct(change, runOf(state, task.assignedBy.runId), 'feedback', `${facts}\n\n${toPlanner}`);
  else addOwnTask(change, task, title, `${facts}\n\n${toBuilder}`);
}
