import type { Usage } from '@crewline/contracts';
import {
  callModel,
  effectiveProfile,
  type Bill,
  type ModelOutcome,
  type ModelRequest,
} from '@crewline/model';
import { EndpointMemory, RateLimiter, type RateLimits, type Redis } from '@crewline/runtime';
import type { ModelSettings } from '@crewline/settings';
import { createHash, randomUUID } from 'node:crypto';
import {
  learnedLimits,
  learnedPrices,
  learnedProtocol,
  readFacts,
  type EndpointFacts,
} from './endpoint-facts.ts';
import { costOf } from './prices.ts';

export interface Prompt extends Pick<
  ModelRequest,
  'system' | 'history' | 'tools' | 'pictures' | 'answerSchema'
> {
  /** For what the user has not set. */
  suggested?: { temperature: number; maxOutputTokens: number };
}

export interface MeteredRequest extends Prompt {
  maxOutputTokens: number | undefined;
  inputTokens: number;
  /** What the limiter sets aside until the real count is known. */
  reservedTokens: number;
  caller: { waiter: string; owner: string; begun: boolean };
  /** How long to cool down after a 429 that names no time. */
  backoffMs: number;
  /** In a conversation the user may well ask to be shown a call. */
  countsSlips: boolean;
  signal: AbortSignal;
  onText: (text: string) => void;
}

export type MeteredAttempt =
  | { sent: false; waitMs: number; cause: string }
  | { sent: true; outcome: ModelOutcome; usage: Usage; bill: Bill; durationMs: number; warning?: string };

const least = (...values: (number | undefined)[]) => {
  const known = values.filter((value) => value !== undefined);
  return known.length > 0 ? Math.min(...known) : undefined;
};

/** One agent's model as the fleet uses it: behind the shared limiter, with all that the fleet has learned. */
export class MeteredModel {
  readonly memory: EndpointMemory;
  readonly #limiter: RateLimiter;

  constructor(
    readonly redis: Redis,
    readonly settings: ModelSettings,
    private readonly limits: RateLimits,
  ) {
    const { baseUrl, model } = settings.endpoint;
    const id = createHash('sha256').update(`${baseUrl} ${model}`).digest('hex').slice(0, 16);
    this.memory = new EndpointMemory(redis, id);
    this.#limiter = new RateLimiter(redis, id);
  }

  async recall(): Promise<EndpointFacts> {
    return readFacts(await this.memory.recall());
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

    const { endpoint, price } = this.settings;
    const temperature = endpoint.temperature ?? request.suggested?.temperature;
    const startedAt = Date.now();
    const sent = await callModel({
      ...request,
      endpoint: { ...endpoint, temperature },
      profile: known.profile,
    });
    const durationMs = Date.now() - startedAt;
    const { bill } = sent;
    const outcome = withHiddenCap(sent.outcome, request.inputTokens);
    const atLastRate = known.usdPerToken === undefined ? null : known.usdPerToken * sent.usage.totalTokens;
    const usage = { ...sent.usage, costUsd: (await costOf(sent.usage, bill, endpoint, price)) ?? atLastRate };

    const attempt = { ...sent, outcome, usage };
    const protocol = request.countsSlips ? learnedProtocol(attempt, known, endpoint) : {};
    // Anthropic's limits leave out what is read from the cache.
    const isCacheFree = effectiveProfile(endpoint, known.profile).api === 'messages';
    await Promise.all([
      outcome.kind === 'wait' && this.#limiter.coolDown(outcome.waitMs ?? request.backoffMs),
      this.#limiter.settle(ticket, usage.totalTokens - (isCacheFree ? usage.cachedTokens : 0)),
      this.memory.learn({ ...learnedLimits(attempt, known), ...learnedPrices(attempt, known), ...protocol }),
    ]);
    const warning = protocol.toolCalls
      ? `${endpoint.model} does not keep to the form of tool calls. From now on it is asked for plain replies, with whole files in code blocks.`
      : sent.warning;
    return { sent: true, outcome, usage, bill, durationMs, warning };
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

/** A request that was counted as far larger than it is shows that the endpoint adds an output cap of its own. */
function withHiddenCap(outcome: ModelOutcome, inputTokens: number): ModelOutcome {
  const isInflated = outcome.kind === 'shrink' && (outcome.requestedTokens ?? 0) > 1.5 * inputTokens + 500;
  return isInflated ? { ...outcome, countsOutputCap: true } : outcome;
}
