import * as z from 'zod';
import { describeCount, plural } from './amounts.ts';

export const usageSchema = z.object({
  requests: z.number(),
  inputTokens: z.number(),
  /** The part of the input that the provider served from its prefix cache. */
  cachedTokens: z.number(),
  outputTokens: z.number(),
  totalTokens: z.number(),
  /** Null while no call had a known price. */
  costUsd: z.number().nullable(),
  /** Some of the counts are our estimates, because the provider reported none. */
  estimated: z.boolean(),
});
export type Usage = z.infer<typeof usageSchema>;

export const noUsage: Usage = Object.freeze({
  requests: 0,
  inputTokens: 0,
  cachedTokens: 0,
  outputTokens: 0,
  totalTokens: 0,
  costUsd: null,
  estimated: false,
});

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    requests: a.requests + b.requests,
    inputTokens: a.inputTokens + b.inputTokens,
    cachedTokens: a.cachedTokens + b.cachedTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    totalTokens: a.totalTokens + b.totalTokens,
    costUsd: a.costUsd === null && b.costUsd === null ? null : (a.costUsd ?? 0) + (b.costUsd ?? 0),
    estimated: a.estimated || b.estimated,
  };
}

/** Providers charge about a tenth for input that comes from their cache. */
const CACHED_WEIGHT = 0.1;

/** What counts toward a token budget. */
export function budgetedTokens({ totalTokens, cachedTokens }: Usage): number {
  return totalTokens - cachedTokens + Math.ceil(cachedTokens * CACHED_WEIGHT);
}

/** Which of a budget's two limits the usage has reached. */
export function limitsReached(usage: Usage, budget: { tokens: number; usd: number | null }) {
  return {
    tokens: budgetedTokens(usage) >= budget.tokens,
    usd: budget.usd !== null && (usage.costUsd ?? 0) >= budget.usd,
  };
}

export function describeCost({ costUsd }: Usage): string {
  return costUsd === null ? 'unknown' : `$${costUsd.toFixed(costUsd < 1 ? 4 : 2)}`;
}

export function describeUsage(usage: Usage): string {
  const calls = plural(usage.requests, 'model call');
  const tokens = `${usage.estimated ? 'about ' : ''}${describeCount(usage.totalTokens)} tokens`;
  return `${calls}, ${tokens}, cost ${describeCost(usage)}`;
}

/** A count without a tokenizer: four ASCII characters to a token, and one token for any other character. */
export function estimateTokens(text: string): number {
  let wide = 0;
  for (let index = 0; index < text.length; index++) if (text.charCodeAt(index) > 127) wide++;
  return Math.ceil((text.length - wide) / 4) + wide;
}

/** `day` is in UTC. Calls with no known price add tokens, and no cost. */
export const spendSchema = z.object({
  items: z.array(z.object({ day: z.iso.date(), key: z.string(), tokens: z.number(), costUsd: z.number() })),
});
export type Spend = z.infer<typeof spendSchema>;
