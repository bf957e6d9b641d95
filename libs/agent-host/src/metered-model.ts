import type { HistoryEntry, ModelPrice, ToolSpec, Usage } from '@crewline/contracts';
import { callModel, endpointProfileSchema, type EndpointProfile, type ModelOutcome } from '@crewline/model';
import { EndpointMemory, RateLimiter, type RateLimits, type Redis } from '@crewline/runtime';
import type { ModelSettings } from '@crewline/settings';
import { createHash, randomUUID } from 'node:crypto';
import * as z from 'zod';
import { costOf } from './prices.ts';

const learnedLimitsSchema = z
  .object({
    requestsPerMinute: z.number().positive(),
    tokensPerMinute: z.number().positive(),
    /** The most that one request may hold, and whether its output cap counts toward that. */
    requestTokens: z.number().positive(),
    countsOutputCap: z.boolean(),
  })
  .partial();

export type EndpointFacts = z.infer<typeof learnedLimitsSchema> & { profile: EndpointProfile };

export interface Prompt {
  system: string;
  history: HistoryEntry[];
  tools: ToolSpec[];
}

export interface MeteredRequest extends Prompt {
  maxOutputTokens: number | undefined;
  inputTokens: number;
  /** What the limiter sets aside until the real count is known. */
  reservedTokens: number;
  caller: { waiter: string; owner: string; begun: boolean };
  /** How long to cool down after a 429 that names no time. */
  backoffMs: number;
  signal: AbortSignal;
  onText: (text: string) => void;
}

export type MeteredAttempt =
  | { sent: false; waitMs: number; cause: string }
  | { sent: true; outcome: ModelOutcome; usage: Usage; durationMs: number; warning?: string };

const least = (...values: (number | undefined)[]) => {
  const known = values.filter((value) => value !== undefined);
  return known.length > 0 ? Math.min(...known) : undefined;
};

/** One agent's model as the fleet uses it: behind the shared limiter, with all that the fleet has learned. */
export class MeteredModel {
  readonly #memory: EndpointMemory;
  readonly #limiter: RateLimiter;

  constructor(
    readonly redis: Redis,
    readonly settings: ModelSettings,
    private readonly limits: RateLimits,
    private readonly price: ModelPrice | undefined,
  ) {
    const { baseUrl, model } = settings.endpoint;
    const id = createHash('sha256').update(`${baseUrl} ${model}`).digest('hex').slice(0, 16);
    this.#memory = new EndpointMemory(redis, id);
    this.#limiter = new RateLimiter(redis, id);
  }

  async recall(): Promise<EndpointFacts> {
    const facts = await this.#memory.recall();
    return { ...learnedLimitsSchema.safeParse(facts).data, profile: endpointProfileSchema.parse(facts) };
  }

  /** A request larger than the per-minute allowance can never be sent, so that is a window too. */
  windowTokens(known: EndpointFacts): number | undefined {
    return least(this.settings.contextTokens, known.requestTokens, this.#limitsBy(known).tokens);
  }

  async call(request: MeteredRequest, known: EndpointFacts): Promise<MeteredAttempt> {
    const ticket = randomUUID();
    const claim = { ...request.caller, ticket, tokens: request.reservedTokens };
    const admission = await this.#limiter.acquire(claim, this.#limitsBy(known));
    if (!admission.granted) return { sent: false, ...admission };

    const { endpoint } = this.settings;
    const startedAt = Date.now();
    const attempt = await callModel({ ...request, endpoint, profile: known.profile });
    const durationMs = Date.now() - startedAt;
    const { announced, warning } = attempt;
    const outcome = withHiddenCap(attempt.outcome, request.inputTokens);

    const usage = { ...attempt.usage, costUsd: await costOf(attempt.usage, endpoint, this.price) };
    const isNews = Object.entries(announced).some(
      ([name, value]) => value !== known[name as keyof typeof announced],
    );
    await Promise.all([
      outcome.kind === 'wait' && this.#limiter.coolDown(outcome.waitMs ?? request.backoffMs),
      this.#limiter.settle(ticket, usage.totalTokens),
      this.#memory.learn({ ...(isNews ? announced : {}), ...lessonOf(outcome) }),
    ]);
    return { sent: true, outcome, usage, durationMs, warning };
  }

  #limitsBy(known: EndpointFacts): RateLimits {
    const { requests, tokens, windowMs } = this.limits;
    return {
      requests: least(requests, known.requestsPerMinute),
      tokens: least(tokens, known.tokensPerMinute),
      windowMs,
    };
  }
}

function lessonOf(outcome: ModelOutcome): Record<string, unknown> {
  if (outcome.kind === 'adapt') return outcome.learned;
  if (outcome.kind !== 'shrink') return {};
  return { requestTokens: outcome.limitTokens, countsOutputCap: outcome.countsOutputCap };
}

/** A request that was counted as far larger than it is shows that the endpoint adds an output cap of its own. */
function withHiddenCap(outcome: ModelOutcome, inputTokens: number): ModelOutcome {
  const isInflated = outcome.kind === 'shrink' && (outcome.requestedTokens ?? 0) > 1.5 * inputTokens + 500;
  return isInflated ? { ...outcome, countsOutputCap: true } : outcome;
}
