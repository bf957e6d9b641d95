import type { JobState } from '@crewline/pipeline';
import { LRUCache } from 'lru-cache';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { makeFolder, removeTrees } from '../disk.ts';
import { JobFolder } from '../job-folder.ts';
import type { Bucket } from './bucket.ts';
import { DataFolder } from './data-folder.ts';
import { FileStore, jobKey } from './file-store.ts';
import { JobCopy } from './job-copy.ts';
import { FolderObjects } from './objects.ts';

/** Each request is paid for. */
const MARK_EVERY_MS = 30_000;
/** How long a copy stays after it was last used, unless its job is open. */
const KEPT_MS = 300_000;

export const copiesIn = (dataFolder: string) => join(dataFolder, 'copies');

/** A bucket that machines share. Steps work on copies, which can be deleted at any time. */
export class BucketStore extends FileStore {
  readonly names = { noun: 'store', setting: 'CREWLINE_STORE_URL' };
  readonly #copies: string;
  /** What every step asks for, and what hardly ever changes. An empty answer is not kept. */
  readonly #recent = new LRUCache<string, Promise<string | null>>({ max: 20_000, ttl: 2_000 });
  #markedAt = 0;

  constructor(
    url: string,
    override readonly objects: Bucket,
    dataFolder: string,
  ) {
    super(url, objects, dataFolder);
    this.#copies = copiesIn(dataFolder);
  }

  folder(jobId: string): JobFolder {
    return new JobFolder(this.#copies, jobId, this.dataFolder);
  }

  async open(state: JobState): Promise<JobFolder> {
    const folder = this.folder(state.id);
    await new JobCopy(this.objects, folder).download(state);
    return folder;
  }

  async hasCode(jobId: string): Promise<boolean> {
    const ask = async () => ((await this.objects.hasAny(jobKey(jobId))) ? jobId : null);
    return (await this.#remember(jobId, ask, 30_000)) !== null;
  }

  async changedAt(jobId: string): Promise<number> {
    const objects = await this.objects.list(jobKey(jobId));
    return objects.reduce((last, { changedAt }) => Math.max(last, changedAt), 0) || Infinity;
  }

  async size(jobId: string): Promise<number> {
    return (await this.objects.list(jobKey(jobId))).reduce((sum, { size }) => sum + size, 0);
  }

  override async remove(jobId: string): Promise<void> {
    await removeTrees(this.folder(jobId).path, dirname(this.folder(jobId).journal));
    await super.remove(jobId);
    this.#recent.delete(jobId);
  }

  id(): Promise<string | null> {
    return this.#remember('id', async () => (await this.objects.text('store-id'))?.trim() || null);
  }

  override async setId(id: string): Promise<void> {
    await super.setId(id);
    this.#recent.delete('id');
  }

  async setIdIfNone(id: string): Promise<string> {
    await this.objects.putIfNone('store-id', `${id}\n`);
    return (await this.id()) ?? id;
  }

  async markInUse(): Promise<void> {
    if (Date.now() - this.#markedAt < MARK_EVERY_MS) return;
    this.#markedAt = Date.now();
    await this.objects.put('in-use', '').catch(() => {});
  }

  async lastUsedAt(): Promise<number> {
    const mark = await this.objects.stat('in-use');
    return mark ? Math.min(Date.now(), mark.changedAt + MARK_EVERY_MS) : 0;
  }

  /** It outlasts the copies, as journals do. Executors that share the disk have the same. */
  diskId(): Promise<string> {
    return new DataFolder(join(this.dataFolder, 'disk')).setIdIfNone(randomUUID());
  }

  override async dropCopies(isOpen: (jobId: string) => Promise<boolean>): Promise<void> {
    const local = new FolderObjects(this.#copies);
    const isOld = async (key: string) =>
      ((await local.stat(key))?.changedAt ?? Infinity) < Date.now() - KEPT_MS;
    const trash = join(this.#copies, 'trash');
    for (const id of await local.folders('jobs')) {
      if (!(await isOld(jobKey(id))) || (await isOpen(id)) || !(await isOld(jobKey(id)))) continue;
      // A kill must not leave half a copy under its name.
      await makeFolder(trash);
      await rename(this.folder(id).path, join(trash, randomUUID()));
    }
    for (const { key } of await local.list('downloads')) if (await isOld(key)) await local.remove(key);
    if (existsSync(trash)) await removeTrees(trash);
  }

  #remember(name: string, ask: () => Promise<string | null>, ttl?: number): Promise<string | null> {
    const known = this.#recent.get(name);
    if (known) return known;
    const answer = ask();
    this.#recent.set(name, answer, { ttl });
    const forget = () => this.#recent.delete(name);
    answer.then((found) => found ?? forget(), forget);
    return answer;
  }
}
