import type { Redis } from 'ioredis';
import { keys } from './keys.ts';
import { script } from './script.ts';

/** Plans and servers change, so what was learned is tried afresh after this long. */
const REMEMBER_SECONDS = 6 * 3_600;

// A script, since a Redis that is full aborts a transaction for good, and the reply in hand would be lost with it.
const remember = script(
  'rememberScript',
  `
redis.call('HSET', KEYS[1], unpack(ARGV))
redis.call('EXPIRE', KEYS[1], ${REMEMBER_SECONDS})
`,
);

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
    const fields = known.flatMap(([name, value]) => [name, JSON.stringify(value)]);
    await remember(this.redis, [this.#key], fields);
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
