// A Redis and a data folder, or a bucket, hold two halves of each job, and know each other by an id that both store.
// The folder gets it first. So a Redis with an id has had its folder, and a kill between the writes is harmless.
import { errorMessage, SetupError, StoreError } from '@crewline/contracts';
import { JOB_LANE } from '@crewline/pipeline';
import type { FileStore } from '@crewline/workspace';
import type { Redis } from 'ioredis';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { markFormat } from './format-mark.ts';
import { JobStore } from './job-store.ts';
import { keys } from './keys.ts';
import { readLog } from './message-log.ts';
import { HEARTBEAT_MS, liveWorkers, SILENT_FOR_MS } from './presence.ts';
import type { Logger, Readiness } from './service.ts';
import { hasRedisSpace } from './storage-space.ts';

const TIDY_EVERY_MS = 60_000;

type Names = FileStore['names'];

const MESSAGES = {
  'redis missing': ({ noun }: Names) =>
    `Redis's data is missing: this Redis is empty or was wiped, and does not know the ${noun}. Restore it or fix REDIS_URL; to go on with the finished jobs in the ${noun}, run \`crewline recover\`.`,
  'folder missing': ({ noun, setting }: Names) =>
    `The ${noun} is missing: this one is empty, was wiped, or is not the one that this Redis is paired with. Restore it or fix ${setting}; ${setting === 'CREWLINE_STORE_URL' ? 'to fill it from the data folder, run `crewline move-store`; ' : ''}to go on without its files, run \`crewline recover\`.`,
  strangers: ({ noun, setting }: Names) =>
    `This Redis is paired with another ${noun}, and this ${noun} with another Redis. Fix REDIS_URL or ${setting}; to pair these two from now on, run \`crewline recover\`.`,
};

const folderInUse = ({ noun, setting }: Names) =>
  `Services are working with this ${noun} and another Redis. Fix REDIS_URL or ${setting}, or stop them first.`;
const redisInUse = ({ noun, setting }: Names) =>
  `A tool executor is working with this Redis and another ${noun}. Fix ${setting} or REDIS_URL, or stop that executor first.`;

export interface StoreProblem {
  kind: keyof typeof MESSAGES;
  message: string;
}

type Fault = StoreProblem['kind'] | null;

export class Pairing {
  readonly jobs: JobStore;
  readonly #lossListeners = new Set<() => void>();
  /** The id that both stores held at the latest check. */
  #sharedId: string | null = null;
  #wasPaired = false;
  #tidiedAt = 0;

  constructor(
    readonly redis: Redis,
    readonly files: FileStore,
  ) {
    this.jobs = new JobStore(redis);
  }

  /** Refuses to start a service on stores that do not belong together, and watches them from then on. */
  async start(logger: Logger, readiness: Readiness): Promise<this> {
    const problem = await this.check();
    const { names, location } = this.files;
    if (problem) throw new SetupError(`${problem.message} The ${names.noun} is set to ${location}.`);
    await this.markFormat();
    void this.#watch(logger, readiness);
    return this;
  }

  /** To be called before either store is written. */
  async markFormat(): Promise<void> {
    await markFormat(this.redis);
    await this.files.markFormat();
  }

  /** Null if the two belong together. Stores that do, and have no id yet, get one if they can be written. A bucket that does not answer throws. */
  async check(): Promise<StoreProblem | null> {
    const kind = await this.#findFault();
    if (kind) this.#sharedId = null;
    return kind && { kind, message: MESSAGES[kind](this.files.names) };
  }

  /** Spares a step the trip to Redis, whose loss would take the step's job with it anyway. */
  async checkFiles(): Promise<StoreProblem | null> {
    return this.#sharedId && this.#sharedId === (await this.files.id()) ? null : this.check();
  }

  /** Calls the listener while a store is missing, until the signal fires. */
  onLoss(listener: () => void, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.#lossListeners.add(listener);
    signal.addEventListener('abort', () => this.#lossListeners.delete(listener));
  }

  /** The id is a new one, so that a former partner that turns up again is a stranger. */
  async pairAgain(): Promise<void> {
    const id = randomUUID();
    await this.files.setId(id);
    await this.redis.set(keys.storeId, id);
  }

  /** Throws if a store is in use with its own partner, which is then not lost: a setting is wrong. */
  async confirmLoss(): Promise<void> {
    const inUse = await this.whatIsInUse();
    if (inUse) throw new SetupError((inUse === 'redis' ? redisInUse : folderInUse)(this.files.names));
  }

  async whatIsInUse(): Promise<'redis' | 'files' | null> {
    // A service that was killed, or has just lost a store, still seems at work for a few seconds.
    for (const deadline = Date.now() + SILENT_FOR_MS + HEARTBEAT_MS; ; await sleep(200)) {
      const isLate = Date.now() > deadline;
      const [workers, usedAt] = await Promise.all([liveWorkers(this.redis), this.files.lastUsedAt()]);
      const isRedisInUse = workers.some(({ service }) => service === 'tool-executor');
      if (!isRedisInUse && Math.abs(Date.now() - usedAt) > SILENT_FOR_MS) return null;
      if (isLate) return isRedisInUse ? 'redis' : 'files';
    }
  }

  /** Judges by the jobs alone, for stores with no id: new ones, and those from before there were ids. */
  async compareJobs(): Promise<Fault> {
    const folders = new Set(await this.files.jobIds());
    const uploads = new Set((await this.files.uploads.madeBefore(Infinity)).map(({ id }) => id));
    let lacksFiles = false;
    for (const filter of [null, 'conversations'] as const) {
      for await (const id of this.jobs.ids(filter)) {
        if (folders.has(id)) return null;
        lacksFiles ||= await this.#needsFiles(id, uploads);
      }
    }
    if (lacksFiles) return folders.size > 0 ? 'strangers' : 'folder missing';
    return folders.size > 0 ? 'redis missing' : null;
  }

  async #findFault(): Promise<Fault> {
    const redisId = await this.redis.get(keys.storeId);
    if (redisId) return this.#compareIds(redisId);
    if (this.#wasPaired) return 'redis missing';
    const fault = await this.compareJobs();
    if (!fault) await this.#writeIds();
    // Another service may have paired them, or taken this Redis for its own folder, meanwhile.
    const settledId = await this.redis.get(keys.storeId);
    return settledId ? this.#compareIds(settledId) : fault;
  }

  async #compareIds(redisId: string): Promise<Fault> {
    const folderId = await this.files.id();
    if (folderId !== redisId) return folderId ? 'strangers' : 'folder missing';
    this.#sharedId = redisId;
    this.#wasPaired = true;
    return null;
  }

  async #writeIds(): Promise<void> {
    try {
      const id = (await this.files.id()) ?? (await this.files.setIdIfNone(randomUUID()));
      // A worker's connection would wait for ever on a full Redis.
      if (await hasRedisSpace(this.redis, 'work under way')) await this.redis.set(keys.storeId, id, 'NX');
    } catch {
      // A store is full, or a gateway's folder is read-only. A later check, or an executor, pairs them.
    }
  }

  /** Whether the job has had a folder, or starts from an upload that is not among these. */
  async #needsFiles(id: string, uploads: Set<string>): Promise<boolean> {
    const state = (await this.jobs.load(id))?.state;
    if (!state || state.epochs[JOB_LANE]) return true;
    const sources = state.kind === 'build' ? state.brief.sources : [];
    if (
      sources.some(({ kind, id: upload }) => (kind === 'archive' || kind === 'files') && !uploads.has(upload))
    )
      return true;
    for await (const { sender } of readLog(this.redis, id)) if (sender === 'tool-executor') return true;
    return false;
  }

  async #dropCopies(): Promise<void> {
    if (Date.now() - this.#tidiedAt < TIDY_EVERY_MS) return;
    this.#tidiedAt = Date.now();
    await this.files.dropCopies(async (id) => (await this.jobs.load(id))?.state.ending === null);
  }

  async #watch(logger: Logger, readiness: Readiness): Promise<void> {
    const warn = (error: unknown) => logger.warn(errorMessage(error));
    for (;;) {
      await sleep(HEARTBEAT_MS, undefined, { ref: false });
      // An outage says nothing about what Redis holds.
      const found = await this.check().then(
        (problem) => problem?.message ?? null,
        (error: unknown) => (error instanceof StoreError ? error : readiness.problem),
      );
      const problem = found instanceof StoreError ? found.message : found;
      if (problem !== readiness.problem)
        logger.warn(problem ?? `Redis and the ${this.files.names.noun} are paired again`);
      readiness.problem = problem;
      if (found instanceof StoreError) continue;
      if (problem) for (const listener of this.#lossListeners) listener();
      else await Promise.all([this.files.markInUse(), this.#dropCopies().catch(warn)]);
    }
  }
}
