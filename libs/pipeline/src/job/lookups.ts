import {
  addCheckTool,
  addUsage,
  reportFindingTool,
  serviceOf,
  type AgentName,
  type ToolDeclaration,
  FIRST_EARLY_TASK,
  mergeSetups,
  noUsage,
  type AgentDefinition,
  type Phase,
  type ProjectSetup,
  type Role,
  type Usage,
} from '@crewline/contracts';
import type { Run } from '../runs/run-state.ts';
import { endedStages, type Attempt, type EndedStage, type Task } from '../tasks/task-state.ts';
import type { Brief, Parent, Retried } from './brief.ts';
import type { BuildState, JobState, Retry } from './state.ts';

/** A lane is a line of steps that run one after another. Each run has one, named as the run is. */
export const JOB_LANE = 'job';
export const BASELINE_LANE = 'baseline';
export const SETUP_LANE = 'setup';
export const TESTER_LANE = 'tester';
export const CONVERSATION_LANE = 'chat';
export const taskLane = ({ number, attempt }: Pick<Task, 'number' | 'attempt'>) =>
  attempt === 1 ? `task-${number}` : `task-${number}-${attempt}`;
export const isTaskLane = (lane: string) => lane.startsWith('task-');
export const phaseLane = (index: number) => `phase-${index + 1}`;

function found<Value>(value: Value | undefined, what: string, state: JobState): Value {
  if (value === undefined) throw new Error(`${state.id} has no ${what}`);
  return value;
}

export function runOf(state: JobState, id: string): Run {
  return found(state.runs[id], `run ${id}`, state);
}

export function buildOf(state: JobState): BuildState {
  return found(state.kind === 'build' ? state : undefined, 'build', state);
}

export function taskOf(state: BuildState, number: number): Task {
  const task = state.tasks.find((candidate) => candidate.number === number);
  return found(task, `task ${number}`, state);
}

/** A lane's task, and the record of that lane's work: the task itself, unless attempts compete for it. */
export function workIn(state: BuildState, lane: string): { task: Task; work: Task | Attempt } {
  const [, number, attempt = 1] = lane.split('-').map(Number);
  const task = taskOf(state, number ?? NaN);
  const work = task.stage === 'competing' ? task.attempts[attempt - 1] : task;
  return { task, work: found(work, `attempt in ${lane}`, state) };
}

/** A copy of the task as this lane has it. */
export function taskIn(state: BuildState, lane: string): Task {
  const { task, work } = workIn(state, lane);
  return { ...task, ...work };
}

/** Another attempt may win at any time, and this lane's step is then of no use. */
export function isCompeting(state: JobState, lane: string): boolean {
  if (state.kind !== 'build') return false;
  return state.tasks.some(
    ({ stage, number, attempts }) =>
      stage === 'competing' && attempts.some(({ attempt }) => taskLane({ number, attempt }) === lane),
  );
}

export function currentPhase(state: BuildState): Phase {
  return found(state.brief.pipeline.phases[state.phaseIndex], `phase ${state.phaseIndex}`, state);
}

export function roleOf(state: BuildState, run: Run): Role | null {
  if (run.task !== null) return taskOf(state, run.task).role;
  return state.brief.pipeline.phases.find((_, index) => phaseLane(index) === run.id)?.role ?? null;
}

/** The service that takes a run's turns. */
export function serviceFor({ id, agent }: Run): AgentName {
  return id === TESTER_LANE ? 'coder' : serviceOf(agent);
}

/** The tools that a run has for its place in the job, beside its agent's. */
export function toolsFor(state: JobState, run: Run): ToolDeclaration[] {
  if (state.kind !== 'build') return [];
  const task = run.task === null ? null : taskOf(state, run.task);
  if (task?.role === 'builds') return task.assignedBy ? [] : [addCheckTool];
  const isReview =
    state.stage.kind === 'running' && (task ? !task.assignedBy : run.id === phaseLane(state.phaseIndex));
  return isReview && currentPhase(state).repair ? [reportFindingTool] : [];
}

export function definitionsIn(state: JobState): AgentDefinition[] {
  return state.kind === 'build' ? state.brief.pipeline.agents : [state.agent];
}

export function definitionOf(state: JobState, agent: string): AgentDefinition | undefined {
  return definitionsIn(state).find(({ name }) => name === agent);
}

export function isEnded(stage: Task['stage']): stage is EndedStage {
  return endedStages.some((ended) => ended === stage);
}

export function isEarlyTask({ number, assignedBy }: Task): boolean {
  return !assignedBy && number >= FIRST_EARLY_TASK;
}

export function parentOf({ brief }: BuildState): Parent | undefined {
  return brief.sources.find((source) => source.kind === 'parent');
}

export function threadOf(state: BuildState): string {
  return state.thread ?? state.id;
}

/** What the user gave the first job of the line. Null if that began from nothing. */
export function originOf(state: BuildState): string | null {
  const parent = parentOf(state);
  return state.project.origin ?? (parent ? parent.inheritance.origin : state.project.base);
}

/** Without the tester's files, which no coder may see. */
export function codersHead({ project, verification }: BuildState): string | null {
  return project.head === verification.commit ? (verification.head ?? project.head) : project.head;
}

/** The commit whose protected files must stay. While conflicts are resolved, that is the remote's new one. */
export function protectedCommit({ stage, delivery, project }: BuildState): string | null {
  return stage.kind === 'resolving' && delivery.rebase ? delivery.rebase.base : project.base;
}

/** It has ended with code that the final checks never saw, as when it was cancelled. */
export function hasUncheckedWork(state: BuildState): boolean {
  const { project, verification } = state;
  const hasVerdict =
    verification.status !== 'pending' &&
    (verification.status !== 'none' || state.ending?.status !== 'failed');
  return project.head !== project.base && !hasVerdict && verification.head !== project.head;
}

export function retriedIn({ sources }: Brief): Retried | undefined {
  return sources.find((source) => source.kind === 'retried');
}

/** The checks that a follow-up or a retry has taken over. */
export function earlierChecksOf(state: BuildState): Retry['checks'] {
  const inherited = parentOf(state)?.checks ?? [];
  return state.retry?.checks ?? inherited.map((check) => ({ ...check, isOwn: false, isReplaced: false }));
}

/** It is a retry that keeps code of the try before it. */
export function hasEarlierWork({ retry }: BuildState): boolean {
  return retry?.hasWork ?? false;
}

/** The job has its verdict, and the result is on its way to the remote. */
export function isDelivering({ stage }: BuildState): boolean {
  return stage.kind === 'delivering' || stage.kind === 'rebasing' || stage.kind === 'resolving';
}

/** The latest document of a phase with this role. */
export function documentOf({ phaseResults, brief }: BuildState, role: Role): string | undefined {
  return phaseResults.findLast((_, index) => brief.pipeline.phases[index]?.role === role)?.document;
}

/** The user's settings win over the project's file, and that over what an agent found. */
export function setupOf({ baseline, project, brief }: BuildState): ProjectSetup {
  return mergeSetups(baseline?.found, project.setup, brief.setup);
}

export function owesWebhook(state: JobState): boolean {
  return state.kind === 'build' && state.webhooks.length > 0;
}

export function totalUsage(state: JobState): Usage {
  return Object.values(state.spend).reduce((sum, { usage }) => addUsage(sum, usage), noUsage);
}

export function isDeleted({ archive }: JobState): boolean {
  return archive === 'deleting' || archive === 'deleted';
}

export function hasWorkingTester({ tester, addedChecks }: BuildState): boolean {
  return !!tester && (tester.files.length > 0 || addedChecks.some(({ source }) => source === 'tester'));
}

/** A retry has the tests of the tester before it, even if its own never started. */
export function canAskTester(state: BuildState): boolean {
  return hasWorkingTester(state) && TESTER_LANE in state.runs;
}
