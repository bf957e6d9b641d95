import { checkStoredFormat } from '@crewline/contracts';
import type { JobState } from '@crewline/pipeline';
import { existsSync, readFileSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { bytesOnDisk, nullIfMissing } from '../disk.ts';
import { lock } from '../file-lock.ts';
import { JobFolder } from '../job-folder.ts';
import { FileStore, jobKey } from './file-store.ts';
import { FolderObjects } from './objects.ts';

/** Refuses a data folder that a newer Crewline has written, before anything is started on it. */
export function checkDataFormat(dataFolder: string): void {
  const path = join(dataFolder, 'format');
  const mark = existsSync(path) ? readFileSync(path, 'utf8') : '';
  if (mark) checkStoredFormat(mark, `The data folder ${dataFolder}`);
}

/** The default store. Steps work in it directly. */
export class DataFolder extends FileStore {
  readonly names = { noun: 'data folder', setting: 'CREWLINE_DATA_DIR' };
  readonly #idFile: string;

  constructor(location: string) {
    super(location, new FolderObjects(location), location);
    this.#idFile = join(location, 'store-id');
  }

  folder(jobId: string): JobFolder {
    return new JobFolder(this.location, jobId);
  }

  async open({ id }: JobState): Promise<JobFolder> {
    return this.folder(id);
  }

  async hasCode(jobId: string): Promise<boolean> {
    return existsSync(this.folder(jobId).repository.path);
  }

  async changedAt(jobId: string): Promise<number> {
    return (await this.objects.stat(jobKey(jobId)))?.changedAt ?? Infinity;
  }

  size(jobId: string): Promise<number> {
    return bytesOnDisk(this.folder(jobId).path);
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

  async markInUse(): Promise<void> {
    const now = new Date();
    await utimes(this.#idFile, now, now).catch(() => {});
  }

  async lastUsedAt(): Promise<number> {
    return (await this.objects.stat('store-id'))?.changedAt ?? 0;
  }
}
