import { errorCode, isConversationId, isJobId } from '@crewline/contracts';
import { readStoredState, type JobState } from '@crewline/pipeline';
import { existsSync } from 'node:fs';
import { readdir, readFile, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { removeTrees, writeAtomically } from './disk.ts';
import { lock } from './file-lock.ts';
import { JobFolder } from './job-folder.ts';
import { bytesOnDisk } from './room.ts';
import { Uploads } from './uploads.ts';

function nullIfMissing(error: unknown): null {
  if (errorCode(error) === 'ENOENT') return null;
  throw error;
}

/** The data folder as a whole: the runtime's `FileStore`, on a disk. */
export class DataFolder {
  readonly #idFile: string;

  constructor(readonly location: string) {
    this.#idFile = join(location, 'store-id');
  }

  async id(): Promise<string | null> {
    return (await readFile(this.#idFile, 'utf8').catch(nullIfMissing))?.trim() || null;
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

  async uploadIds(): Promise<string[]> {
    return (await new Uploads(this.location).madeBefore(Infinity)).map(({ id }) => id);
  }

  async has(jobId: string, part: 'repository' | 'journal' | 'archive'): Promise<boolean> {
    const { repository, journal, archivedState } = this.#job(jobId);
    return existsSync({ repository: repository.path, journal, archive: archivedState }[part]);
  }

  async archivedState(jobId: string): Promise<JobState | null> {
    const json = await readFile(this.#job(jobId).archivedState, 'utf8').catch(nullIfMissing);
    return json === null ? null : readStoredState(JSON.parse(json));
  }

  async changedAt(jobId: string): Promise<number> {
    return Math.floor((await stat(this.#job(jobId).path).catch(nullIfMissing))?.mtimeMs ?? Infinity);
  }

  size(jobId: string): Promise<number> {
    return bytesOnDisk(this.#job(jobId).path);
  }

  remove(jobId: string): Promise<void> {
    return removeTrees(this.#job(jobId).path);
  }

  #job(jobId: string): JobFolder {
    return new JobFolder(this.location, jobId);
  }
}
