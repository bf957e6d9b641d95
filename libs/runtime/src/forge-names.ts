import type { Redis } from 'ioredis';
import { createHash } from 'node:crypto';
import { keys } from './keys.ts';

/** A pushed branch or commit, an event that has been acted on or answered, or the follow-up of a job. */
type Name = [kind: 'branch' | 'commit' | 'event' | 'label' | 'told' | 'after', value: string];

const KEPT_SECONDS = 180 * 24 * 3_600;

/** Which job belongs to what on one repository of a forge. */
export class ForgeNames {
  constructor(
    private readonly redis: Redis,
    private readonly repository: string,
  ) {}

  get(...name: Name): Promise<string | null> {
    return this.redis.get(this.#key(name));
  }

  async set(name: Name, jobId: string): Promise<void> {
    await this.redis.set(this.#key(name), jobId, 'EX', KEPT_SECONDS);
  }

  /** The first id that was offered for this name. */
  async claim(name: Name, jobId: string): Promise<string> {
    await this.redis.set(this.#key(name), jobId, 'EX', KEPT_SECONDS, 'NX');
    return (await this.get(...name)) ?? jobId;
  }

  #key(name: Name): string {
    return keys.forgeName(
      createHash('sha256')
        .update(JSON.stringify([this.repository, ...name]))
        .digest('base64url'),
    );
  }
}
