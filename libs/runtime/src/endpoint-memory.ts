import type { Redis } from 'ioredis';
import { keys } from './keys.ts';

/** Plans and servers change, so what was learned is tried afresh after this long. */
const REMEMBER_SECONDS = 6 * 3_600;

/** What the fleet has learned about one endpoint and model. */
export class EndpointMemory {
  readonly #key: string;
  readonly #outageKey: string;

  constructor(
    private readonly redis: Redis,
    endpointId: string,
  ) {
    this.#key = keys.endpoint(endpointId, 'learned');
    this.#outageKey = keys.endpoint(endpointId, 'outage');
  }

  async recall(): Promise<Record<string, unknown>> {
    const fields = await this.redis.hgetall(this.#key);
    return Object.fromEntries(
      Object.entries(fields).map(([name, json]) => [name, JSON.parse(json) as unknown]),
    );
  }

  /** A null makes it forget. */
  async learn(facts: Record<string, unknown>): Promise<void> {
    const known = Object.entries(facts).filter(([, value]) => value !== undefined);
    if (known.length === 0) return;
    const fields = Object.fromEntries(known.map(([name, value]) => [name, JSON.stringify(value)]));
    await this.redis.multi().hset(this.#key, fields).expire(this.#key, REMEMBER_SECONDS).exec();
  }

  /** Why the endpoint is taken to be down, or null. */
  outage(): Promise<string | null> {
    return this.redis.get(this.#outageKey);
  }

  async beginOutage(cause: string, seconds: number): Promise<void> {
    await this.redis.set(this.#outageKey, cause, 'EX', seconds);
  }

  async endOutage(): Promise<void> {
    await this.redis.del(this.#outageKey);
  }
}
