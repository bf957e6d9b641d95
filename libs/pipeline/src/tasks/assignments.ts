// Turns one reply's `assign_task_to_coder` calls into tasks, or into reasons why not.
import { requirementId, TASK_AGENT, type Assignment } from '@crewline/contracts';
import { builderGaps } from '../gate/remarks.ts';
import { requirementsOf } from '../gate/requirements.ts';
import { about, type BuildChange } from '../job/change.ts';
import { earlierChecksOf, hasEarlierWork } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import type { Run } from '../runs/run-state.ts';
import { giveResult } from '../runs/runs.ts';
import { nextTaskNumber, unstartedTask } from './own-tasks.ts';
import type { Task } from './task-state.ts';

const MAX_TASKS = 200;

export interface AssignCall {
  callId: string;
  assignment: Assignment;
}

export function assignTasks(change: BuildChange, run: Run, calls: AssignCall[]): void {
  const { state } = change;
  const refuse = (callId: string, why: string) =>
    giveResult(change, run, callId, { ok: false, content: `Not assigned. ${why}` }, 'pipeline');

  let candidates: Task[] = [];
  // In this reply, such a number means the task that is about to be refused, and not the older one.
  const refused = calls
    .map(({ assignment }) => assignment.task_number)
    .filter((number) => has(state.tasks, number));
  for (const { callId, assignment } of calls) {
    const known = [...state.tasks, ...candidates];
    const needed = assignment.depends_on?.find((number) => refused.includes(number));
    const problem =
      problemWith(state, assignment, known) ??
      (needed &&
        `Task ${assignment.task_number} depends on ${needed}, which was not assigned. Assign them again together.`);
    const assignedBy = { runId: run.id, replyIndex: run.replyIndex, callId };
    if (problem) refuse(callId, problem);
    else candidates.push(newTask(state, assignment, known, assignedBy));
  }

  // A task is accepted once all that it depends on is; what remains has a missing or circular dependency.
  for (let ready = readyOf(state, candidates); ready; ready = readyOf(state, candidates)) {
    const task = ready;
    candidates = candidates.filter((candidate) => candidate !== task);
    state.tasks.push(task);
    const { number, title, dependsOn, requirements, check, replaces } = task;
    const metadata = { ...about(run), task: number, title, dependsOn, requirements, check, replaces };
    change.say(run.agent, task.agent, 'task', `Task ${number}: ${title}\n\n${task.description}`, metadata);
  }
  for (const task of candidates) {
    if (task.assignedBy) refuse(task.assignedBy.callId, dependencyProblem(state, task, candidates));
  }
}

function problemWith(state: BuildState, { task_number, replaces }: Assignment, known: Task[]): string | null {
  if (known.length >= MAX_TASKS) return `A job has at most ${MAX_TASKS} tasks.`;
  if (has(known, task_number)) {
    return `Task number ${task_number} is already used. The next free number is ${nextTaskNumber({ ...state, tasks: known })}.`;
  }
  const replaceable = [...state.tasks, ...earlierChecksOf(state)].map(({ number }) => number);
  if (replaces && !replaceable.includes(replaces)) {
    return `"replaces" names ${replaces}, which is no earlier task. Leave it out unless a check was wrong.`;
  }
  return null;
}

function newTask(
  state: BuildState,
  assignment: Assignment,
  known: Task[],
  assignedBy: Task['assignedBy'],
): Task {
  // The planner has heard of these failures, so a task that follows them is its answer and must run.
  const heardOf = state.tasks.filter(({ stage }) => stage !== 'succeeded').map(({ number }) => number);
  const dependsOn = assignment.depends_on ?? known.map(({ number }) => number);
  const replaced = known.find(({ number }) => number === assignment.replaces);
  const listed = assignment.requirements?.flatMap((ids) => ids.split(',')).map(requirementId);
  const inPrd = requirementsOf(state).map(({ id }) => id);
  return unstartedTask({
    number: assignment.task_number,
    agent: TASK_AGENT,
    role: 'builds',
    title: assignment.task_title,
    description: assignment.task_description,
    dependsOn: [...new Set(dependsOn)].filter((number) => !heardOf.includes(number)),
    requirements: inPrd.filter((id) => (listed ?? replaced?.requirements)?.includes(id)),
    check: assignment.check?.trim() || null,
    replaces: assignment.replaces || null,
    assignedBy,
    isRepair:
      state.stage.kind === 'repairing' ||
      hasEarlierWork(state) ||
      state.tasks.some(({ stage, role }) => role === 'builds' && stage === 'failed') ||
      builderGaps(state).length > 0,
  });
}

const has = (tasks: Task[], number: number) => tasks.some((task) => task.number === number);

function readyOf(state: BuildState, candidates: Task[]): Task | undefined {
  return candidates.find(({ dependsOn }) => dependsOn.every((number) => has(state.tasks, number)));
}

function dependencyProblem(state: BuildState, task: Task, refused: Task[]): string {
  const missing = task.dependsOn.filter((number) => !has(state.tasks, number));
  const unknown = missing.filter((number) => !has(refused, number));
  if (unknown.length > 0) {
    return `Task ${task.number} depends on ${unknown.join(', ')}, an unknown task. Fix depends_on and assign it again.`;
  }
  const reached = new Set(missing);
  for (const number of reached) {
    refused.find((other) => other.number === number)?.dependsOn.forEach((next) => reached.add(next));
  }
  return reached.has(task.number)
    ? `Task ${task.number} is in a dependency cycle through ${missing.join(', ')}. Break the cycle and assign it again.`
    : `Task ${task.number} depends on ${missing.join(', ')}, which was not assigned. Assign them again together.`;
}
