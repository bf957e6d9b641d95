import { serviceOf, type ServiceName } from '@crewline/contracts';
import { CHAT_LANE, JOB_LANE, taskLane } from './job/lookups.ts';
import type { JobState, Notice, Run, Task } from './job/state.ts';

export type Work =
  | { kind: 'turn' | 'tools' }
  | { kind: 'prepare-task' | 'check' | 'merge'; task: number }
  | { kind: 'hooks'; when: 'before' | 'after' }
  | { kind: 'discover' | 'undo' | 'prepare' | 'verify' | 'finalise' | 'delete' | 'notify' };

export type Step = Work & { id: string; lane: string; queue: ServiceName; notBefore: number };

type Unnumbered = Work & { lane: string; queue?: ServiceName; notBefore?: number };

/**
 * The steps that a state calls for, paused or not. An id is wanted until the commit that ends its step and
 * never again, so enqueueing it any number of times is harmless and no wake-up can be lost.
 */
export function wantedSteps(state: JobState): Step[] {
  const confirming = state.inputs.filter(({ request }) => request.type === 'confirmation');
  return [...workOf(state), ...state.notices.map(noticeWork)]
    .filter(({ lane }) => !confirming.some((input) => input.lane === lane))
    .map((work) => ({
      queue: 'tool-executor',
      notBefore: 0,
      ...work,
      id: `${state.id}-${work.lane}-${work.kind}-${state.epochs[work.lane] ?? 0}`,
    }));
}

/** The steps to enqueue. */
export function dueSteps(state: JobState): Step[] {
  return wantedSteps(state).filter(({ kind }) => !state.pause || kind === 'notify');
}

function workOf(state: JobState): Unnumbered[] {
  if (state.archive === 'deleting') return [{ kind: 'delete', lane: JOB_LANE }];
  if (state.ending) return state.archive === 'due' ? [{ kind: 'finalise', lane: JOB_LANE }] : [];
  if (state.mcpTools === null) return [{ kind: 'discover', lane: JOB_LANE }];
  if (state.chat?.errand === 'undo') return [{ kind: 'undo', lane: CHAT_LANE }];
  return [...jobWork(state), ...Object.values(state.runs).flatMap(runWork), ...state.tasks.flatMap(taskWork)];
}

function jobWork({ stage }: JobState): Unnumbered[] {
  if (stage.kind === 'preparing') return [{ kind: 'prepare', lane: JOB_LANE }];
  if (stage.kind === 'hooks') return [{ kind: 'hooks', lane: JOB_LANE, when: stage.when }];
  if (stage.kind === 'verifying') return [{ kind: 'verify', lane: JOB_LANE }];
  return [];
}

function runWork(run: Run): Unnumbered[] {
  if (run.stage === 'thinking') {
    return [{ kind: 'turn', lane: run.id, queue: serviceOf(run.agent), notBefore: run.wait?.until ?? 0 }];
  }
  const isExecutors = run.calls.some(({ status }) => status === 'pending' || status === 'started');
  return isExecutors ? [{ kind: 'tools', lane: run.id }] : [];
}

function taskWork({ stage, number }: Task): Unnumbered[] {
  const where = { lane: taskLane(number), task: number };
  if (stage === 'preparing') return [{ kind: 'prepare-task', ...where }];
  if (stage === 'checking') return [{ kind: 'check', ...where }];
  if (stage === 'merging') return [{ kind: 'merge', ...where }];
  return [];
}

function noticeWork({ lane, notBefore }: Notice): Unnumbered {
  return { kind: 'notify', lane, queue: 'gateway', notBefore };
}
