import type { HistoryEntry } from '@crewline/contracts';
import type { Redis } from 'ioredis';
import { LRUCache } from 'lru-cache';

interface Known {
  entries: HistoryEntry[];
  /** The last entry as it is stored, and the length of all of them. */
  lastJson: string;
  characters: number;
}

/** Enough for about 15 full windows of 128,000 tokens. */
const MAX_CHARACTERS = 8_000_000;

/** A history only grows, so a process that has read one before fetches and parses only its new entries. */
export class HistoryCache {
  readonly #known: LRUCache<string, Known>;

  constructor(
    private readonly redis: Redis,
    mostCharacters = MAX_CHARACTERS,
  ) {
    this.#known = new LRUCache({ maxSize: mostCharacters, sizeCalculation: ({ characters }) => characters });
  }

  /** The first `length` entries, which the caller must not change. */
  async read(key: string, length: number): Promise<HistoryEntry[]> {
    const known = this.#known.get(key);
    this.#known.delete(key);
    // The last known entry is read again: a Redis that lost writes in a failover may have gone another way.
    const from = known && known.entries.length <= length ? known.entries.length - 1 : 0;
    const stored = await this.redis.lrange(key, from, length - 1);
    const kept = known && from > 0 ? known : null;
    if (kept && stored[0] !== kept.lastJson) return this.read(key, length);

    const added = kept ? stored.slice(1) : stored;
    const entries = [...(kept?.entries ?? []), ...added.map((json) => JSON.parse(json) as HistoryEntry)];
    const characters = added.reduce((sum, json) => sum + json.length, kept?.characters ?? 0);
    const lastJson = stored.at(-1);
    if (lastJson) this.#known.set(key, { entries, lastJson, characters });
    return entries;
  }
}
