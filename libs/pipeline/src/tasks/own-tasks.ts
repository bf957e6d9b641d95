// Files change only in tasks. So a phase whose agent writes files gets a task from the pipeline itself.
import { noUsage, writesFiles } from '@crewline/contracts';
import type { Change } from '../job/change.ts';
import { definitionOf, runOf } from '../job/lookups.ts';
import type { JobState, Task } from '../job/state.ts';
import { instruct } from '../runs/runs.ts';

type Order = Pick<
  Task,
  | 'number'
  | 'agent'
  | 'title'
  | 'description'
  | 'dependsOn'
  | 'requirements'
  | 'check'
  | 'replaces'
  | 'assignedBy'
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

export function worksInTasks(state: JobState, agent: string): boolean {
  return agent === 'coder' || writesFiles(definitionOf(state, agent)?.tools ?? []);
}

export function nextTaskNumber({ tasks }: JobState): number {
  return Math.max(0, ...tasks.map(({ number }) => number)) + 1;
}

export function addOwnTask(change: Change, agent: string, title: string, description: string): void {
  const { state } = change;
  const number = nextTaskNumber(state);
  const check = agent === 'coder' ? state.brief.check : null;
  const unplanned = { dependsOn: [], requirements: [], replaces: null, assignedBy: null };
  state.tasks.push(unstartedTask({ number, agent, title, description, check, ...unplanned }));
  change.say('pipeline', agent, 'task', `Task ${number}: ${title}\n\n${description}`, {
    task: number,
    title,
    check,
  });
}

/** What is wrong with the code, and what a planner, or an agent that works alone, should do about it. */
export interface Complaint {
  title: string;
  facts: string;
  toPlanner: string;
  toBuilder: string;
}

/** Sends a complaint to whoever built the code. The job must have a task. */
export function sendBack(change: Change, { title, facts, toPlanner, toBuilder }: Complaint): void {
  const { state } = change;
  const task = state.tasks.findLast(({ agent }) => agent === 'coder') ?? state.tasks.at(-1);
  if (!task) throw new Error(`${state.id} has no task`);
  if (task.assignedBy)
    instruct(change, runOf(state, task.assignedBy.runId), 'feedback', `${facts}\n\n${toPlanner}`);
  else addOwnTask(change, task.agent, title, `${facts}\n\n${toBuilder}`);
}
