import {
  checkStoredFormat,
  isConversationId,
  isJobId,
  STORED_FORMAT,
  type Message,
} from '@crewline/contracts';
import { readStoredState, type JobState } from '@crewline/pipeline';
import { statfs } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Readable } from 'node:stream';
import { Cache } from '../cache.ts';
import type { JobFolder } from '../job-folder.ts';
import { readLogFile } from './log-file.ts';
import { FolderObjects, type Objects } from './objects.ts';
import { Uploads } from './uploads.ts';

export interface ResultFile {
  path: string;
  /** Unknown for what is made as it is read. */
  size?: number;
  open: () => Readable;
}

interface Archive {
  state: JobState;
  messages: AsyncIterable<Message>;
  /** The reports and the log, by their paths in the result. */
  files: Iterable<[path: string, content: string | AsyncIterable<string>]>;
}

/** A key may be named `..`. */
const CACHE_PREFIX = 'key-';

const ARCHIVED = { archive: 'state.json', log: 'messages.jsonl' };

export const jobKey = (jobId: string, ...parts: string[]) => posix.join('jobs', jobId, ...parts);

/** Where jobs' files are kept: the data folder, or a bucket. Services reach them only through this. */
export abstract class FileStore {
  readonly uploads: Uploads;
  /** What messages call it, and the setting that names it. */
  abstract readonly names: { noun: string; setting: string };

  constructor(
    readonly location: string,
    readonly objects: Objects,
    /** This machine's own, which has the caches whatever the store is. */
    readonly dataFolder: string,
  ) {
    this.uploads = new Uploads(objects);
  }

  /** Where the job's repository and working folders are on this machine. */
  abstract folder(jobId: string): JobFolder;
  /** That folder, once its repository has all that the state names. */
  abstract open(state: JobState): Promise<JobFolder>;
  abstract hasCode(jobId: string): Promise<boolean>;
  abstract changedAt(jobId: string): Promise<number>;
  abstract size(jobId: string): Promise<number>;

  /** The id that it shares with its Redis. */
  abstract id(): Promise<string | null>;
  /** Returns the id that it then has, which is the same for all who try at once. */
  abstract setIdIfNone(id: string): Promise<string>;
  /** Services that are paired with it say so every few seconds, if they can write. */
  abstract markInUse(): Promise<void>;
  abstract lastUsedAt(): Promise<number>;

  setId(id: string): Promise<void> {
    return this.objects.put('store-id', `${id}\n`);
  }

  /** Refuses what a newer Crewline has written, and records that it may now hold this release's format. */
  async markFormat(): Promise<void> {
    const mark = await this.objects.text('format');
    if (mark) checkStoredFormat(mark, `The ${this.names.noun} ${this.location}`);
    // A gateway may only be able to read. The executor marks it.
    if (Number(mark) !== STORED_FORMAT)
      await this.objects.put('format', `${STORED_FORMAT}\n`).catch(() => {});
  }

  /** Removes this machine's copies of jobs that are not in use. Only a bucket has any. */
  async dropCopies(_isOpen: (jobId: string) => Promise<boolean>): Promise<void> {}

  /** What one access key's jobs share on this machine. */
  cache(owner: string): Cache {
    return new Cache(join(this.dataFolder, 'caches', `${CACHE_PREFIX}${owner}`));
  }

  async cacheOwners(): Promise<string[]> {
    const names = await new FolderObjects(this.dataFolder).folders('caches');
    return names.flatMap((name) => (name.startsWith(CACHE_PREFIX) ? name.slice(CACHE_PREFIX.length) : []));
  }

  /** Of this machine's disk. Null if it does not tell. */
  async space() {
    const disk = await statfs(this.dataFolder).catch(() => null);
    const bytes = disk && { free: disk.bavail * disk.bsize, total: disk.blocks * disk.bsize };
    return bytes && { bytes, files: { free: disk.ffree, total: disk.files } };
  }

  /** The jobs and conversations that have any file here. */
  async jobIds(): Promise<string[]> {
    return (await this.objects.folders('jobs')).filter((name) => isJobId(name) || isConversationId(name));
  }

  async has(jobId: string, part: keyof typeof ARCHIVED): Promise<boolean> {
    return (await this.objects.stat(jobKey(jobId, ARCHIVED[part]))) !== null;
  }

  /** The state comes last, so an archive that has one is whole. */
  async writeArchive({ state, messages, files }: Archive): Promise<void> {
    async function* lines() {
      for await (const message of messages) yield `${JSON.stringify(message)}\n`;
    }
    await Promise.all([
      ...[...files].map(([path, content]) => this.objects.put(jobKey(state.id, 'result', path), content)),
      this.objects.put(jobKey(state.id, ARCHIVED.log), lines()),
    ]);
    await this.writeState(state);
  }

  writeState(state: JobState): Promise<void> {
    return this.objects.put(jobKey(state.id, ARCHIVED.archive), JSON.stringify(state));
  }

  async archivedState(jobId: string): Promise<JobState | null> {
    const json = await this.objects.text(jobKey(jobId, ARCHIVED.archive));
    return json === null ? null : readStoredState(JSON.parse(json));
  }

  async *archivedMessages(jobId: string, after = '0-0'): AsyncIterable<Message> {
    yield* readLogFile(await this.objects.localFile(jobKey(jobId, ARCHIVED.log)), after);
  }

  /** What is stored of a result beside its code, under this path. */
  async resultFiles(jobId: string, under: string): Promise<ResultFile[]> {
    const result = jobKey(jobId, 'result');
    return (await this.objects.list(posix.join(result, under)))
      .filter(({ key }) => !key.endsWith('.partial'))
      .map(({ key, size }) => ({
        path: posix.relative(result, key),
        size,
        open: () => this.objects.open(key),
      }));
  }

  remove(jobId: string): Promise<void> {
    return this.objects.removeFolder(jobKey(jobId));
  }
}
