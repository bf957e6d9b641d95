import {
  MESSAGE_LOG_PATH,
  renderMessageLog,
  renderReports,
  type BuildState,
  type Task,
} from '@crewline/pipeline';
import type { ResultFile } from '@crewline/workspace';
import { Readable } from 'node:stream';
import type { Jobs } from './jobs.ts';
import { HttpProblem } from './problem.ts';

/** The project's files come from git, never from a working folder, so no link can lead out. */
export async function codeFiles(
  jobs: Jobs,
  state: BuildState,
  treeish = state.project.head,
): Promise<ResultFile[]> {
  const { repository } = jobs.files.folder(state.id);
  const files = await repository.files(treeish);
  return files.map(({ path, size, blob }) => ({
    path: `code/${path}`,
    size,
    open: () => repository.blob(blob),
  }));
}

/** All in a result beside the code. Until the job is archived, its reports and log are rendered on demand. */
export async function reportFiles(jobs: Jobs, state: BuildState): Promise<ResultFile[]> {
  const isArchived = state.archive === 'written';
  const entries = await jobs.files.resultFiles(state.id, isArchived ? '' : 'reports/screenshots');
  if (!isArchived) {
    for (const [path, text] of renderReports(state))
      entries.push({ path, open: () => Readable.from([text]) });
    entries.push({
      path: MESSAGE_LOG_PATH,
      open: () => Readable.from(renderMessageLog(state.id, jobs.messages(state))),
    });
  }
  if (state.project.base) entries.push({ path: 'changes.patch', open: () => patchOf(jobs, state) });
  return entries.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** The code that the user gave the first job of the line. Where they gave none, the parent's result. */
export const patchBaseOf = ({ project }: BuildState) => project.origin ?? project.base;

export function patchOf(jobs: Jobs, state: BuildState): Readable {
  const { head } = state.project;
  return head ? jobs.files.folder(state.id).repository.patch(patchBaseOf(state), head) : Readable.from([]);
}

export async function sizeOf({ size, open }: ResultFile): Promise<number> {
  if (size !== undefined) return size;
  let bytes = 0;
  for await (const chunk of open() as AsyncIterable<string | Buffer>) bytes += Buffer.byteLength(chunk);
  return bytes;
}

export function findTask({ tasks }: BuildState, wanted: string): Task {
  const task = tasks.find(({ number }) => String(number) === wanted);
  if (!task) throw new HttpProblem(404, 'task_not_found', 'The job has no task with that number.');
  return task;
}
