// Which steps work in which folders, and how a commit names what its step has put into a bucket.
import type { StepResults } from './events.ts';
import {
  CONVERSATION_LANE,
  isEnded,
  isTaskLane,
  SETUP_LANE,
  taskIn,
  taskLane,
  TESTER_LANE,
} from './lookups.ts';
import type { JobState, Stored } from './state.ts';

interface LaneStep {
  kind: keyof StepResults;
  lane: string;
}

export interface Home {
  disk: string;
  isPinned: boolean;
}

/** A null folder is not needed any more. */
export interface StoredNews extends Partial<Pick<Stored, 'packs' | 'parts'>> {
  folders?: Record<string, Stored['folders'][string] | null>;
  /** The folder that the step's work has grown from. */
  grownFrom?: { lane: string; folder: Stored['folders'][string] | undefined };
}

/** Two executors can be at one step, each with a copy of its folder. Only the work that grew from the latest counts. */
export function isOvertaken({ stored }: JobState, news: StoredNews | undefined): boolean {
  if (!news?.grownFrom) return false;
  const { lane, folder } = news.grownFrom;
  const latest = stored?.folders[lane];
  return latest?.disk !== folder?.disk || latest?.save !== folder?.save;
}

export function recordStored(state: JobState, { packs = [], parts, folders = {} }: StoredNews): void {
  const stored = (state.stored ??= { packs: [], parts: {}, folders: {} });
  if (packs.length > 0) stored.packs = [...new Set([...stored.packs, ...packs])];
  Object.assign(stored.parts, parts);
  for (const [lane, folder] of Object.entries(folders)) {
    if (folder) stored.folders[lane] = folder;
    else delete stored.folders[lane];
  }
}

/** A folder that outlasts a step. */
export interface SavedFolder {
  lane: string;
  /** The commit that it began from, and the latest one with work from it. */
  start: string | null;
  snapshot: string | null;
}

const FOLDER_STEPS: (keyof StepResults)[] = [
  'prepare-task',
  'prepare-tester',
  'tools',
  'check',
  'collect-tests',
  'merge',
];

/** Null for a step that makes the folders that it needs, and for a run that only sees the project as it is merged. */
export function folderOf(state: JobState, { kind, lane }: LaneStep): SavedFolder | null {
  if (state.kind === 'conversation')
    return kind === 'tools' && state.folder === null ? { lane, start: null, snapshot: null } : null;
  if (
    (kind === 'baseline' && state.baseline?.stage === 'trying') ||
    (kind === 'tools' && lane === SETUP_LANE)
  )
    return { lane: SETUP_LANE, start: state.project.base, snapshot: null };
  if (!FOLDER_STEPS.includes(kind)) return null;
  const work = lane === TESTER_LANE ? state.tester : isTaskLane(lane) ? taskIn(state, lane) : null;
  return work && { lane, start: work.base, snapshot: work.snapshot };
}

/** All that a later step may go on with. */
export function savedFolders(state: JobState): SavedFolder[] {
  if (state.ending) return [];
  const tasks = state.kind === 'build' ? state.tasks.filter(({ stage }) => !isEnded(stage)) : [];
  const ofTasks = tasks.flatMap((task) =>
    (task.stage === 'competing' ? task.attempts : [task]).map(({ attempt }) =>
      taskLane({ ...task, attempt }),
    ),
  );
  const lanes = state.kind === 'build' ? [SETUP_LANE, TESTER_LANE, ...ofTasks] : [CONVERSATION_LANE];
  return lanes.flatMap((lane) => folderOf(state, { kind: 'tools', lane }) ?? []);
}

/** The disk on which a step had best run. A person's folder and its journal are nowhere else, so their steps are pinned. */
export function homeOf(state: JobState, step: LaneStep): Home | null {
  const folders = state.stored?.folders;
  if (!folders) return null;
  const isPinned = state.kind === 'conversation' && state.folder !== null;
  const disk = folders[isPinned ? CONVERSATION_LANE : (folderOf(state, step)?.lane ?? step.lane)]?.disk;
  return disk ? { disk, isPinned } : null;
}
