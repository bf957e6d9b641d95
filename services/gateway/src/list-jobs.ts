// Which jobs or conversations a page of a list holds.
import { isJobId, type JobStatus } from '@crewline/contracts';
import { LRUCache } from 'lru-cache';
import { ADMIN, type Caller } from './access.ts';
import type { Jobs } from './jobs.ts';

export interface ListQuery {
  limit: number;
  cursor?: string | undefined;
  status?: JobStatus | undefined;
  q?: string | undefined;
  thread?: string | undefined;
}

interface Listed {
  ids: string[];
  next: string | null;
}

const SEARCH_BATCH = 100;
/** A search that has found too little by then answers with what it has, and says where to go on. */
const SEARCH_MS = 3_000;

/** An idea never changes, and reading it from an archive is slow. */
const ideas = new LRUCache<string, string>({
  maxSize: 16_000_000,
  sizeCalculation: (idea) => idea.length + 100,
});

const folded = (text: string) => text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();

export async function listIds(jobs: Jobs, caller: Caller, query: ListQuery): Promise<Listed> {
  const { limit, cursor, status = null, thread, q = '' } = query;
  const owner = caller.seesAll ? null : caller.name;
  const filter = jobs.resource.noun === 'conversation' ? 'conversations' : status;
  const after = async (before: string | undefined, count: number) => {
    if (!thread) return jobs.store.list(owner, filter, before, count);
    const later = await jobs.store.list(owner, `after-${thread}`, before, count);
    const hasFirst = later.length < count && before !== thread && (await jobs.store.isOwner(owner, thread));
    return hasFirst ? [...later, thread] : later;
  };
  const words = folded(q).split(/\s+/).filter(Boolean);
  if (words.length > 0) return search(jobs, words, query, after);
  const ids = await after(cursor, limit + 1);
  return { ids: ids.slice(0, limit), next: ids.length > limit ? (ids[limit - 1] ?? null) : null };
}

async function search(
  jobs: Jobs,
  words: string[],
  { cursor, limit }: ListQuery,
  after: (before: string | undefined, count: number) => Promise<string[]>,
): Promise<Listed> {
  const isById = words.length === 1 && isJobId(words[0] ?? '');
  async function matches(id: string): Promise<boolean> {
    const idea = isById ? '' : await ideaOf(jobs, id);
    return words.every((word) => idea.includes(word) || (word.length >= 6 && id.includes(word)));
  }
  const ids: string[] = [];
  const deadline = Date.now() + SEARCH_MS;
  for (let before = cursor; ;) {
    const batch = await after(before, SEARCH_BATCH);
    const found = await Promise.all(batch.map(matches));
    ids.push(...batch.filter((_, index) => found[index]));
    before = batch.at(-1);
    if (ids.length > limit) return { ids: ids.slice(0, limit), next: ids[limit - 1] ?? null };
    if (batch.length < SEARCH_BATCH) return { ids, next: null };
    if (Date.now() > deadline) return { ids, next: before ?? null };
  }
}

async function ideaOf(jobs: Jobs, id: string): Promise<string> {
  const known = ideas.get(id);
  if (known !== undefined) return known;
  const state = await jobs.lookUp(id, ADMIN);
  if (state?.kind !== 'build') return '';
  const idea = folded(state.brief.idea);
  ideas.set(id, idea);
  return idea;
}
