import { MESSAGE_LOG_PATH, renderMessageLog, renderReports, type BuildState } from '@crewline/pipeline';
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { Readable } from 'node:stream';
import type { Jobs } from './jobs.ts';

export interface ResultEntry {
  path: string;
  /** Unknown for what is made as it is read. */
  size?: number;
  open: () => Readable;
}

/** The project's files come from git, never from a working folder, so no link can lead out. */
export async function codeFiles(jobs: Jobs, state: BuildState): Promise<ResultEntry[]> {
  const { repository } = jobs.folder(state.id);
  const files = await repository.files(state.project.head);
  return files.map(({ path, size, blob }) => ({
    path: `code/${path}`,
    size,
    open: () => repository.blob(blob),
  }));
}

/** All in a result beside the code. Until the job is archived, its reports and log are rendered on demand. */
export async function paperwork(jobs: Jobs, state: BuildState): Promise<ResultEntry[]> {
  const { result, screenshots, repository } = jobs.folder(state.id);
  const isArchived = state.archive === 'written';
  const entries = await filesUnder(isArchived ? result : screenshots, result);
  if (!isArchived) {
    for (const [path, text] of renderReports(state))
      entries.push({ path, open: () => Readable.from([text]) });
    entries.push({
      path: MESSAGE_LOG_PATH,
      open: () => Readable.from(renderMessageLog(state.id, jobs.messages(state))),
    });
  }
  const { base, head } = state.project;
  if (state.brief.sources.length > 0 && head)
    entries.push({ path: 'changes.patch', open: () => repository.patch(base, head) });
  return entries.sort((a, b) => (a.path < b.path ? -1 : 1));
}

export async function sizeOf({ size, open }: ResultEntry): Promise<number> {
  if (size !== undefined) return size;
  let bytes = 0;
  for await (const chunk of open() as AsyncIterable<string | Buffer>) bytes += Buffer.byteLength(chunk);
  return bytes;
}

async function filesUnder(folder: string, root: string): Promise<ResultEntry[]> {
  const found = await readdir(folder, { recursive: true, withFileTypes: true }).catch(() => []);
  const paths = found
    .filter((entry) => entry.isFile() && !entry.name.endsWith('.partial'))
    .map((entry) => join(entry.parentPath, entry.name));
  return Promise.all(
    paths.map(async (path) => ({
      path: relative(root, path),
      size: (await stat(path)).size,
      open: () => createReadStream(path),
    })),
  );
}
