import { isConversationId, type HistoryEntry } from '@crewline/contracts';
import { dueSteps, readStoredState, type Change, type JobState } from '@crewline/pipeline';
import type { Redis } from 'ioredis';
import { commit, NEW_JOB, versionOf, type Version, type Write } from './commit.ts';
import { HistoryCache } from './history-cache.ts';
import { expiryWrites, indexWrites } from './index-and-expiry.ts';
import { keys, type ListFilter } from './keys.ts';
import { observeCommit } from './observe.ts';
import { spendWrites } from './spend-ledger.ts';

export interface StoredJob extends Version {
  state: JobState;
  /** The state's properties as they are stored, so that a commit writes only those that changed. */
  fields: Record<string, string>;
}

type Decide = (state: JobState, now: number) => Change | null;

interface Updated {
  job: StoredJob;
  changed: boolean;
}

const PAGE = 200;

export class JobStore {
  readonly #histories: HistoryCache;
  /** The latest update that has been asked for, of each job that has one under way. */
  readonly #updates = new Map<string, Promise<Updated | null>>();

  constructor(private readonly redis: Redis) {
    this.#histories = new HistoryCache(redis);
  }

  async load(jobId: string): Promise<StoredJob | null> {
    const { revision, commits, ...fields } = await this.redis.hgetall(keys.job(jobId));
    if (!revision) return null;
    const properties = Object.entries(fields).map(([name, json]) => [name, JSON.parse(json) as unknown]);
    return {
      state: readStoredState(Object.fromEntries(properties)),
      ...versionOf(revision, commits),
      fields,
    };
  }

  /** The same job if nothing has been committed since, which is cheaper to learn than to load it. */
  async refresh(job: StoredJob): Promise<StoredJob | null> {
    const [stored, commits] = await this.redis.hmget(keys.job(job.state.id), 'revision', 'commits');
    const { revision, token } = versionOf(stored, commits);
    return revision === job.revision && token === job.token ? job : this.load(job.state.id);
  }

  /** Null if a job with that id exists. */
  create(change: Change): Promise<StoredJob | null> {
    return this.#commit(null, change);
  }

  /**
   * Commits what `decide` makes of the job, asking it again with fresh state whenever another commit came
   * first. Null if the job is gone.
   */
  async update(start: StoredJob, decide: Decide): Promise<Updated | null> {
    // Sibling tasks that commit at once would all lose but one, round after round. In one process they take turns.
    const { id } = start.state;
    const earlier = this.#updates.get(id)?.catch(() => null);
    const mine = Promise.resolve(earlier).then((left) =>
      this.#update(left && left.job.revision > start.revision ? left.job : start, decide),
    );
    this.#updates.set(id, mine);
    try {
      return await mine;
    } finally {
      if (this.#updates.get(id) === mine) this.#updates.delete(id);
    }
  }

  async #update(start: StoredJob, decide: Decide): Promise<Updated | null> {
    for (let job: StoredJob | null = start; job; job = await this.load(start.state.id)) {
      const change = decide(job.state, Date.now());
      if (!change) return { job, changed: false };
      const committed = await this.#commit(job, change);
      if (committed) return { job: committed, changed: true };
    }
    return null;
  }

  async history(jobId: string, runId: string, from: number, to: number): Promise<HistoryEntry[]> {
    const key = keys.history(jobId, runId);
    if (from === 0) return this.#histories.read(key, to);
    const entries = await this.redis.lrange(key, from, to - 1);
    return entries.map((json) => JSON.parse(json) as HistoryEntry);
  }

  /** In base64, by id. */
  async pictures(jobId: string, ids: string[]): Promise<Map<string, string>> {
    const found = ids.length > 0 ? await this.redis.hmget(keys.pictures(jobId), ...ids) : [];
    return new Map(ids.flatMap((id, index) => (found[index] ? [[id, found[index]]] : [])));
  }

  async cancels(jobId: string): Promise<number> {
    return Number(await this.redis.hget(keys.job(jobId), 'cancels'));
  }

  /** Newest first. A null owner stands for all. */
  list(owner: string | null, filter: ListFilter, before: string | undefined, limit: number) {
    return this.redis.zrevrangebylex(
      keys.index(owner, filter),
      before ? `(${before}` : '+',
      '-',
      'LIMIT',
      0,
      limit,
    );
  }

  /** The id of every job, or of every conversation, newest first. */
  async *ids(filter: ListFilter): AsyncIterable<string> {
    let page = await this.list(null, filter, undefined, PAGE);
    for (; page.length > 0; page = await this.list(null, filter, page.at(-1), PAGE)) yield* page;
  }

  /** Whether it is listed, as an archived job still is. A null owner stands for all. */
  async isOwner(owner: string | null, jobId: string): Promise<boolean> {
    const filter = isConversationId(jobId) ? 'conversations' : null;
    return (await this.redis.zscore(keys.index(owner, filter), jobId)) !== null;
  }

  /** A job that is being deleted has keys and is not listed; an archived one is listed and has none. */
  async knows(jobId: string): Promise<boolean> {
    return (await this.isOwner(null, jobId)) || (await this.redis.exists(keys.job(jobId))) === 1;
  }

  count(owner: string | null, filter: ListFilter): Promise<number> {
    return this.redis.zcard(keys.index(owner, filter));
  }

  async #commit(before: StoredJob | null, change: Change): Promise<StoredJob | null> {
    const { state } = change;
    // State that was migrated as it was read is written whole, in place of its old fields.
    const isMigrated = before !== null && before.fields.format !== String(state.format);
    const kept = isMigrated ? null : before;
    const changed = changedFields(kept, state);
    const writes: Write[] = [
      ...(isMigrated ? [['HDEL', keys.job(state.id), ...Object.keys(before.fields)] satisfies Write] : []),
      ...(changed.length > 0 ? [['HSET', keys.job(state.id), ...changed.flat()] satisfies Write] : []),
      ...change.entries.map(({ runId, entry }): Write => [
        'RPUSH',
        keys.history(state.id, runId),
        JSON.stringify(entry),
      ]),
      ...[...change.pictures].map((picture): Write => ['HSET', keys.pictures(state.id), ...picture]),
      dueSteps(state).length > 0 ? ['ZADD', keys.due, change.now, state.id] : ['ZREM', keys.due, state.id],
      ...indexWrites(before?.state, state),
      ...spendWrites(before?.state, state, change.now),
      ...(before && before.state.cancels !== state.cancels
        ? [['PUBLISH', keys.cancelChannel, state.id] satisfies Write]
        : []),
      ...expiryWrites(before?.state, state),
    ];
    const version = await commit(this.redis, state.id, before ?? NEW_JOB, change.messages, writes);
    if (!version) return null;
    observeCommit(before?.state, state);
    return { state, ...version, fields: { ...kept?.fields, ...Object.fromEntries(changed) } };
  }
}

function changedFields(before: StoredJob | null, state: JobState): [name: string, json: string][] {
  const changed: [string, string][] = [];
  const earlier: Record<string, unknown> = before?.state ?? {};
  for (const [name, value] of Object.entries(state)) {
    if (value === earlier[name]) continue;
    const json = JSON.stringify(value);
    if (json !== before?.fields[name]) changed.push([name, json]);
  }
  return changed;
}
