import { addUsage, noUsage, type AgentDefinition, type Phase, type Usage } from '@crewline/contracts';
import { endedStages, type EndedStage, type JobState, type Run, type Task, type TaskStage } from './state.ts';

/** A lane is a line of steps that run one after another. Each run has one, named as the run is. */
export const JOB_LANE = 'job';
export const CHAT_LANE = 'chat';
export const taskLane = (number: number) => `task-${number}`;
export const phaseLane = (index: number) => `phase-${index + 1}`;

function found<Value>(value: Value | undefined, what: string, state: JobState): Value {
  if (value === undefined) throw new Error(`${state.id} has no ${what}`);
  return value;
}

export function runOf(state: JobState, id: string): Run {
  return found(state.runs[id], `run ${id}`, state);
}

export function taskOf(state: JobState, number: number): Task {
  const task = state.tasks.find((candidate) => candidate.number === number);
  return found(task, `task ${number}`, state);
}

export function currentPhase(state: JobState): Phase {
  return found(state.brief.pipeline.phases[state.phaseIndex], `phase ${state.phaseIndex}`, state);
}

export function definitionsIn({ chat, brief }: JobState): AgentDefinition[] {
  return chat ? [chat.agent] : brief.pipeline.agents;
}

export function definitionOf(state: JobState, agent: string): AgentDefinition | undefined {
  return definitionsIn(state).find(({ name }) => name === agent);
}

export function isEnded(stage: TaskStage): stage is EndedStage {
  return endedStages.some((ended) => ended === stage);
}

export function beganFromCode({ brief }: JobState): boolean {
  return brief.parent !== null || brief.uploadId !== null || brief.inlineFilesId !== null;
}

/** The latest document that this agent wrote. */
export function documentBy(state: JobState, agent: string): string | undefined {
  return state.documents.findLast((_, index) => state.brief.pipeline.phases[index]?.agent === agent);
}

export function totalUsage(state: JobState): Usage {
  return Object.values(state.spend).reduce((sum, { usage }) => addUsage(sum, usage), noUsage);
}

export function isDeleted({ archive }: JobState): boolean {
  return archive === 'deleting' || archive === 'deleted';
}
