// The assumptions and gaps that agents report. They can lower a verdict, and never raise it.
import { oneLine } from '@crewline/contracts';
import { about, type BuildChange } from '../job/change.ts';
import { isTaskLane, taskLane, TESTER_LANE } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import type { Run } from '../runs/run-state.ts';
import type { Task } from '../tasks/task-state.ts';

interface Remarks {
  assumptions?: string[] | undefined;
  gaps?: string[] | undefined;
}

const MOST_REMARKS = 30;
const NOTHING = /^(none|nothing|n\/?a|no (gaps|assumptions)|-)?\.?$/i;
const ADMISSION =
  /\b(is|are|remains?|left|still)( still)? (not (yet )?implemented|unimplemented|(just |only )?(a stub|stubs))\b|\bnot implemented( yet|:)|\b(did|could|have) ?n[o'’]t (implement|finish|fix)|\bunable to (implement|finish|fix)|\bstill (fails|does ?n[o'’]t work)/i;

const tidy = (texts: string[] = []) =>
  [...new Set(texts.map((text) => oneLine(text, 500)))]
    .filter((text) => !NOTHING.test(text))
    .slice(0, MOST_REMARKS);

/** A run's latest remarks replace its earlier ones, but a task keeps its assumptions, and the tester keeps all. */
export function recordRemarks(change: BuildChange, run: Run, said: Remarks): void {
  const { remarks } = change.state;
  const earlier = remarks[run.id] ?? { assumptions: [], gaps: [] };
  const keeps = run.id === TESTER_LANE;
  const assumptions = tidy([
    ...(keeps || run.task !== null ? earlier.assumptions : []),
    ...(said.assumptions ?? []),
  ]);
  const gaps = tidy([...(keeps ? earlier.gaps : []), ...(said.gaps ?? [])]);
  if (assumptions.length + gaps.length > 0) remarks[run.id] = { assumptions, gaps };
  else delete remarks[run.id];
  const news = [
    ...assumptions.filter((text) => !earlier.assumptions.includes(text)).map((text) => `Assumption: ${text}`),
    ...gaps.filter((text) => !earlier.gaps.includes(text)).map((text) => `Gap: ${text}`),
  ];
  for (const line of news)
    change.say(run.agent, 'user', 'status', line, { event: 'remarked', ...about(run) });
}

/** For what the pipeline itself has to say about a run, under a key of its own. */
export function addRemarks({ remarks }: BuildState, key: string, added: Remarks): void {
  const { assumptions = [], gaps = [] } = remarks[key] ?? {};
  remarks[key] = {
    assumptions: tidy([...assumptions, ...(added.assumptions ?? [])]),
    gaps: tidy([...gaps, ...(added.gaps ?? [])]),
  };
}

export function assumptionsOf({ remarks }: BuildState): string[] {
  return [...new Set(Object.values(remarks).flatMap(({ assumptions }) => assumptions))];
}

const hasChangedCode = ({ changedCode, stage }: Task) => changedCode && stage === 'succeeded';

/** A repair is told of these, so one that changes the code and does not repeat a gap has closed it. */
export function builderGaps({
  tasks,
  remarks,
  earlierGaps,
}: Pick<BuildState, 'tasks' | 'remarks' | 'earlierGaps'>): string[] {
  const isRepaired = tasks.some(hasChangedCode);
  const own = tasks.flatMap((task, index) => {
    const later = tasks.slice(index + 1).filter(hasChangedCode);
    const gaps = later.some(({ isRepair }) => isRepair) ? [] : (remarks[taskLane(task)]?.gaps ?? []);
    // In a plan, what one task leaves undone is often the next one's work.
    const sentences = later.length > 0 || gaps.length > 0 ? [] : task.result.split(/(?<=[.!?])\s+|\n/);
    return [...gaps, ...tidy(sentences.filter((sentence) => ADMISSION.test(sentence)))];
  });
  return [...(isRepaired ? [] : earlierGaps), ...own];
}

/** Those that agents other than coders have reported. */
export function phaseGaps({ remarks }: BuildState): string[] {
  return Object.entries(remarks).flatMap(([key, { gaps }]) => (isTaskLane(key) ? [] : gaps));
}

export function statedGaps(state: BuildState): string[] {
  return [...new Set([...phaseGaps(state), ...builderGaps(state)])];
}
