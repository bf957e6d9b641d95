import type { Message } from '@crewline/contracts';
import type { JobState } from '@crewline/pipeline';
import type { Readable } from 'node:stream';
import type { Cache } from './cache.ts';
import type { JobFolder } from './job-folder.ts';
import type { Uploads } from './uploads.ts';

export interface ResultFile {
  path: string;
  /** Unknown for what is made as it is read. */
  size?: number;
  open: () => Readable;
}

export interface Archive {
  state: JobState;
  messages: AsyncIterable<Message>;
  /** The reports and the log, by their paths in the result. */
  files: Iterable<[path: string, content: string | AsyncIterable<string>]>;
}

type Capacity = { free: number; total: number };

/** Where jobs' files are kept. Services reach them only through this. */
export interface FileStore {
  /** For messages. */
  readonly location: string;
  readonly uploads: Pick<Uploads, keyof Uploads>;
  /** The job's repository and working folders, on this machine. */
  folder(jobId: string): JobFolder;
  /** What one access key's jobs share on this machine, and the keys that have such a cache. */
  cache(owner: string): Cache;
  cacheOwners(): Promise<string[]>;

  writeArchive(archive: Archive): Promise<void>;
  archivedState(jobId: string): Promise<JobState | null>;
  archivedMessages(jobId: string, after?: string): AsyncIterable<Message>;
  /** What is stored of a result beside its code, under this path. */
  resultFiles(jobId: string, under: string): Promise<ResultFile[]>;

  /** The jobs and conversations that have any file here. */
  jobIds(): Promise<string[]>;
  has(jobId: string, part: 'repository' | 'journal' | 'archive' | 'log'): Promise<boolean>;
  changedAt(jobId: string): Promise<number>;
  size(jobId: string): Promise<number>;
  remove(jobId: string): Promise<void>;
  /** Null if it does not tell. */
  space(): Promise<{ bytes: Capacity; files: Capacity } | null>;

  /** Records that it may now hold data of this release's format, if it can be written. */
  markFormat(): Promise<void>;
  /** The id that it shares with its Redis. */
  id(): Promise<string | null>;
  /** Returns the id that it then has, which is the same for all who try at once. */
  setIdIfNone(id: string): Promise<string>;
  setId(id: string): Promise<void>;
  /** Services that are paired with it say so every few seconds, if they can write. */
  markInUse(): Promise<void>;
  lastUsedAt(): Promise<number>;
}
