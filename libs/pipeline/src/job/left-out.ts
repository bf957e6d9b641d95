import { describeLeftOut, type LeftOut } from '@crewline/contracts';
import type { BuildChange } from './change.ts';
import type { BuildState } from './state.ts';

export const MAX_LEFT_OUT = 200;

/** Keeps what the upload, or a task's latest round, has left out, and logs what is new. */
export function recordLeftOut(change: BuildChange, task: number | null, files: LeftOut[]): void {
  const { state } = change;
  const news = files.filter(({ path }) => !state.leftOut.some((known) => known.path === path));
  const kept = files.slice(0, MAX_LEFT_OUT).map((file) => ({ ...file, task }));
  state.leftOut = [...state.leftOut.filter((file) => file.task !== task), ...kept];
  if (news.length === 0) return;
  const content = `Left out of the code: ${describeLeftOut(news).join('; ')}.`;
  change.announce(content, { event: 'files_left_out', task: task ?? undefined });
}

/** Without what a later task has delivered after all. */
export function stillLeftOut({ leftOut, tasks }: BuildState): LeftOut[] {
  const delivered = new Set(tasks.flatMap(({ files }) => files));
  const missing = leftOut.filter(({ path }) => !delivered.has(path));
  return [...new Map(missing.map(({ path, reason }) => [path, { path, reason }])).values()];
}
