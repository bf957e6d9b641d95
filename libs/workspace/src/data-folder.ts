import {
  checkStoredFormat,
  errorCode,
  isConversationId,
  isJobId,
  STORED_FORMAT,
  type Message,
} from '@crewline/contracts';
import { readStoredState, type JobState } from '@crewline/pipeline';
import { createReadStream, existsSync, readFileSync } from 'node:fs';
import { readdir, readFile, stat, statfs, utimes } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { Cache } from './cache.ts';
import { bytesOnDisk, removeTrees, writeAtomically } from './disk.ts';
import { lock } from './file-lock.ts';
import type { Archive, FileStore, ResultFile } from './file-store.ts';
import { JobFolder } from './job-folder.ts';
import { readLogFile } from './log-file.ts';
import { Uploads } from './uploads.ts';

/** A key may be named `..`. */
const CACHE_PREFIX = 'key-';

function nullIfMissing(error: unknown): null {
  if (errorCode(error) === 'ENOENT') return null;
  throw error;
}

/** Refuses a data folder that a newer Crewline has written. Returns its format, or 0 if it has no mark. */
export function checkDataFormat(dataFolder: string): number {
  const path = join(dataFolder, 'format');
  const mark = existsSync(path) ? readFileSync(path, 'utf8') : '';
  if (mark) checkStoredFormat(mark, `The data folder ${dataFolder}`);
  return Number(mark);
}

export class DataFolder implements FileStore {
  readonly uploads: Uploads;
  readonly #idFile: string;

  constructor(readonly location: string) {
    this.uploads = new Uploads(location);
    this.#idFile = join(location, 'store-id');
  }

  folder(jobId: string): JobFolder {
    return new JobFolder(this.location, jobId);
  }

  cache(owner: string): Cache {
    return new Cache(join(this.location, 'caches', `${CACHE_PREFIX}${owner}`));
  }

  async cacheOwners(): Promise<string[]> {
    const names = (await readdir(join(this.location, 'caches')).catch(nullIfMissing)) ?? [];
    return names.flatMap((name) => (name.startsWith(CACHE_PREFIX) ? name.slice(CACHE_PREFIX.length) : []));
  }

  async markFormat(): Promise<void> {
    if (checkDataFormat(this.location) === STORED_FORMAT) return;
    // A gateway's copy of the folder may be read-only. The executor marks it.
    await writeAtomically(join(this.location, 'format'), `${STORED_FORMAT}\n`).catch(() => {});
  }

  async id(): Promise<string | null> {
    // Every step asks twice, and the thread pool would cost ten times the reading.
    try {
      return readFileSync(this.#idFile, 'utf8').trim() || null;
    } catch (error) {
      return nullIfMissing(error);
    }
  }

  async setIdIfNone(id: string): Promise<string> {
    using _ = await lock(`${this.#idFile}.lock`);
    const earlier = await this.id();
    if (!earlier) await this.setId(id);
    return earlier ?? id;
  }

  setId(id: string): Promise<void> {
    return writeAtomically(this.#idFile, `${id}\n`);
  }

  async markInUse(): Promise<void> {
    const now = new Date();
    await utimes(this.#idFile, now, now).catch(() => {});
  }

  async lastUsedAt(): Promise<number> {
    return (await stat(this.#idFile).catch(nullIfMissing))?.mtimeMs ?? 0;
  }

  async jobIds(): Promise<string[]> {
    const names = (await readdir(join(this.location, 'jobs')).catch(nullIfMissing)) ?? [];
    return names.filter((name) => isJobId(name) || isConversationId(name));
  }

  async has(jobId: string, part: 'repository' | 'journal' | 'archive' | 'log'): Promise<boolean> {
    const { repository, journal, archivedState, archivedLog } = this.folder(jobId);
    return existsSync(
      { repository: repository.path, journal, archive: archivedState, log: archivedLog }[part],
    );
  }

  /** The state comes last, so an archive that has one is whole. */
  async writeArchive({ state, messages, files }: Archive): Promise<void> {
    const { result, archivedLog, archivedState } = this.folder(state.id);
    async function* lines() {
      for await (const message of messages) yield `${JSON.stringify(message)}\n`;
    }
    for (const [path, content] of files) await writeAtomically(join(result, path), content);
    await writeAtomically(archivedLog, lines());
    await writeAtomically(archivedState, JSON.stringify(state));
  }

  async archivedState(jobId: string): Promise<JobState | null> {
    const json = await readFile(this.folder(jobId).archivedState, 'utf8').catch(nullIfMissing);
    return json === null ? null : readStoredState(JSON.parse(json));
  }

  archivedMessages(jobId: string, after = '0-0'): AsyncIterable<Message> {
    return readLogFile(this.folder(jobId).archivedLog, after);
  }

  async resultFiles(jobId: string, under: string): Promise<ResultFile[]> {
    const { result } = this.folder(jobId);
    const found = await readdir(join(result, under), { recursive: true, withFileTypes: true }).catch(
      () => [],
    );
    const paths = found
      .filter((entry) => entry.isFile() && !entry.name.endsWith('.partial'))
      .map((entry) => join(entry.parentPath, entry.name));
    return Promise.all(
      paths.map(async (path) => ({
        path: relative(result, path),
        size: (await stat(path)).size,
        open: () => createReadStream(path),
      })),
    );
  }

  async space() {
    const disk = await statfs(this.location).catch(() => null);
    const bytes = disk && { free: disk.bavail * disk.bsize, total: disk.blocks * disk.bsize };
    return bytes && { bytes, files: { free: disk.ffree, total: disk.files } };
  }

  async changedAt(jobId: string): Promise<number> {
    return Math.floor((await stat(this.folder(jobId).path).catch(nullIfMissing))?.mtimeMs ?? Infinity);
  }

  size(jobId: string): Promise<number> {
    return bytesOnDisk(this.folder(jobId).path);
  }

  remove(jobId: string): Promise<void> {
    return removeTrees(this.folder(jobId).path);
  }
}
