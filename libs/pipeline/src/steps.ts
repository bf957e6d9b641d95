// The catalogue of steps, and which of them a state calls for.
import { builtInTools, type ServiceName } from '@crewline/contracts';
import type { StepResults } from './job/events.ts';
import {
  BASELINE_LANE,
  CONVERSATION_LANE,
  JOB_LANE,
  runOf,
  serviceFor,
  taskLane,
  TESTER_LANE,
} from './job/lookups.ts';
import type { BuildState, JobState } from './job/state.ts';
import { homeOf, type Home } from './job/stored-files.ts';
import type { OpenCall, Run } from './runs/run-state.ts';
import type { Task } from './tasks/task-state.ts';

interface Entry {
  /** `agent` is the queue of the service that runs the lane's agent. */
  queue: ServiceName | 'agent';
  /** Whether its work may simply be done again. Where not, it records each part before it starts that. */
  mayRepeat: boolean;
  /** Whether it may wait for a model or for a project's commands. */
  isLong: boolean;
}

/** What each step reports is in `StepResults`. */
export const stepCatalogue = {
  turn: { queue: 'agent', mayRepeat: true, isLong: true },
  tools: { queue: 'tool-executor', mayRepeat: false, isLong: true },
  discover: { queue: 'tool-executor', mayRepeat: true, isLong: false },
  undo: { queue: 'tool-executor', mayRepeat: true, isLong: false },
  prepare: { queue: 'tool-executor', mayRepeat: true, isLong: false },
  baseline: { queue: 'tool-executor', mayRepeat: true, isLong: true },
  hooks: { queue: 'tool-executor', mayRepeat: true, isLong: true },
  'prepare-task': { queue: 'tool-executor', mayRepeat: true, isLong: true },
  check: { queue: 'tool-executor', mayRepeat: true, isLong: true },
  judge: { queue: 'tool-executor', mayRepeat: true, isLong: true },
  merge: { queue: 'tool-executor', mayRepeat: true, isLong: false },
  'prepare-tester': { queue: 'tool-executor', mayRepeat: true, isLong: true },
  'collect-tests': { queue: 'tool-executor', mayRepeat: true, isLong: false },
  verify: { queue: 'tool-executor', mayRepeat: true, isLong: true },
  deliver: { queue: 'tool-executor', mayRepeat: true, isLong: true },
  rebase: { queue: 'tool-executor', mayRepeat: true, isLong: true },
  finalise: { queue: 'tool-executor', mayRepeat: true, isLong: false },
  delete: { queue: 'tool-executor', mayRepeat: true, isLong: false },
  webhook: { queue: 'gateway', mayRepeat: true, isLong: false },
} as const satisfies Record<keyof StepResults, Entry>;

export type StepKind = keyof typeof stepCatalogue;

/** The kinds of step that come on this queue. */
export type StepKindOn<Queue> = {
  [Kind in StepKind]: (typeof stepCatalogue)[Kind]['queue'] extends Queue ? Kind : never;
}[StepKind];

interface LaneStep {
  kind: StepKind;
  lane: string;
  notBefore?: number;
}

export interface Step extends Required<LaneStep> {
  id: string;
  queue: ServiceName;
  isLong: boolean;
  /** With a bucket: the disk that has its folder. */
  home: Home | null;
}

/**
 * The steps that a state calls for, paused or not. An id is wanted until the commit that ends its step and
 * never again, so enqueueing it any number of times is harmless and no wake-up can be lost.
 */
export function wantedSteps(state: JobState): Step[] {
  const confirming = state.inputs.filter(({ request }) => request.type === 'confirmation');
  const webhooks = state.kind === 'build' ? state.webhooks : [];
  return [
    ...workOf(state),
    ...webhooks.map(({ lane, notBefore }): LaneStep => ({ kind: 'webhook', lane, notBefore })),
  ]
    .filter(({ lane }) => !confirming.some((input) => input.lane === lane))
    .map(({ kind, lane, notBefore = 0 }) => {
      const { queue } = stepCatalogue[kind];
      const id = `${state.id}-${lane}-${kind}-${state.epochs[lane] ?? 0}`;
      return {
        id,
        kind,
        lane,
        notBefore,
        isLong: takesLong(state, kind, lane),
        home: queue === 'tool-executor' ? homeOf(state, { kind, lane }) : null,
        queue: queue === 'agent' ? serviceFor(runOf(state, lane)) : queue,
      };
    });
}

const isForExecutor = ({ status }: OpenCall) => status === 'pending' || status === 'started';

function takesLong(state: JobState, kind: StepKind, lane: string): boolean {
  if (kind === 'prepare')
    return state.kind === 'build' && state.brief.sources.some(({ kind: from }) => from === 'repository');
  if (kind !== 'tools') return stepCatalogue[kind].isLong;
  return runOf(state, lane)
    .calls.filter(isForExecutor)
    .some(({ name }) => {
      const impact = builtInTools.get(name)?.impact;
      return impact?.kind !== 'query' && !impact?.bounded;
    });
}

/** The steps to enqueue. */
export function dueSteps(state: JobState): Step[] {
  return wantedSteps(state).filter(({ kind }) => !state.pause || kind === 'webhook');
}

function workOf(state: JobState): LaneStep[] {
  if (state.archive === 'deleting') return [{ kind: 'delete', lane: JOB_LANE }];
  if (state.ending) return state.archive === 'due' ? [{ kind: 'finalise', lane: JOB_LANE }] : [];
  if (state.mcpTools === null) return [{ kind: 'discover', lane: JOB_LANE }];
  const runs = Object.values(state.runs).flatMap(runWork);
  if (state.kind === 'conversation')
    return state.pendingAction === 'undo' ? [{ kind: 'undo', lane: CONVERSATION_LANE }] : runs;
  return [
    ...jobWork(state),
    ...baselineWork(state),
    ...testerWork(state),
    ...runs,
    ...state.tasks.flatMap((task) => taskWork(state, task)),
  ];
}

function jobWork({ stage, baseline, tester, delivery }: BuildState): LaneStep[] {
  const kind = JOB_STEPS[stage.kind];
  if (kind === 'verify' && tester && tester.stage !== 'resting') return [];
  const mustWait = baseline && (kind === 'verify' ? baseline.stage !== 'taken' : !baseline.isReady);
  return kind && !mustWait ? [{ kind, lane: JOB_LANE, notBefore: delivery.wait?.until }] : [];
}

function baselineWork({ baseline }: BuildState): LaneStep[] {
  const isDue = baseline && baseline.stage !== 'seeking' && baseline.stage !== 'taken';
  return isDue ? [{ kind: 'baseline', lane: BASELINE_LANE }] : [];
}

function testerWork({ tester }: BuildState): LaneStep[] {
  if (tester?.stage === 'preparing') return [{ kind: 'prepare-tester', lane: TESTER_LANE }];
  return tester?.stage === 'collecting' ? [{ kind: 'collect-tests', lane: TESTER_LANE }] : [];
}

const JOB_STEPS: Partial<Record<BuildState['stage']['kind'], StepKind>> = {
  preparing: 'prepare',
  hooks: 'hooks',
  verifying: 'verify',
  delivering: 'deliver',
  rebasing: 'rebase',
};
const TASK_STEPS: Partial<Record<Task['stage'], StepKind>> = {
  preparing: 'prepare-task',
  checking: 'check',
  merging: 'merge',
};

function runWork({ id: lane, stage, wait, calls }: Run): LaneStep[] {
  if (stage === 'thinking') return [{ kind: 'turn', lane, notBefore: wait?.until }];
  return calls.some(isForExecutor) ? [{ kind: 'tools', lane }] : [];
}

function taskWork({ baseline, tester }: BuildState, task: Task): LaneStep[] {
  const isCompeting = task.stage === 'competing';
  // The tester's tests help to judge an attempt.
  const mayJudge = isCompeting && (tester?.stage ?? 'resting') === 'resting';
  const open = isCompeting ? task.attempts.filter(({ score }) => !score) : [task];
  return open.flatMap(({ stage, attempt }) => {
    const kind = mayJudge && stage === 'checked' ? 'judge' : TASK_STEPS[stage];
    const mustWait = kind === 'check' && baseline && baseline.stage !== 'taken';
    return kind && !mustWait ? { kind, lane: taskLane({ number: task.number, attempt }) } : [];
  });
}
