// What the fleet learns about an endpoint and model from each call.
import type { ModelEndpoint } from '@crewline/contracts';
import { endpointProfileSchema, type EndpointProfile, type ModelAttempt } from '@crewline/model';
import * as z from 'zod';

const factsSchema = z
  .object({
    requestsPerMinute: z.number().positive(),
    tokensPerMinute: z.number().positive(),
    /** The most that one request may hold, and whether its output cap counts toward that. */
    requestTokens: z.number().positive(),
    countsOutputCap: z.boolean(),
    /** It reports no cost, and no table has its price. */
    isUnpriced: z.boolean(),
    /** From a reported cost, for the calls that end without one. */
    usdPerToken: z.number(),
    /** Replies whose tool calls were in order, and were not. */
    goodTurns: z.number(),
    slips: z.number(),
  })
  .partial();

type Facts = z.infer<typeof factsSchema>;
export type EndpointFacts = Facts & { profile: EndpointProfile };

/** After this many good turns a model's calls are trusted, whatever it does later. */
const TRUSTED_TURNS = 10;
const TOLERATED_SLIPS = 1;

export function readFacts(stored: Record<string, unknown>): EndpointFacts {
  return { ...factsSchema.safeParse(stored).data, profile: endpointProfileSchema.parse(stored) };
}

export function learnedLimits({ outcome, announced, noticed }: ModelAttempt, known: EndpointFacts) {
  const isNews = Object.entries(announced).some(
    ([name, value]) => value !== known[name as keyof typeof announced],
  );
  const learned = outcome.kind === 'adapt' ? Object.entries(outcome.learned) : [];
  return {
    ...(isNews && announced),
    ...noticed,
    ...Object.fromEntries(learned.map(([name, value]) => [name, value ?? null])),
    ...(outcome.kind === 'shrink' && {
      requestTokens: outcome.limitTokens,
      countsOutputCap: outcome.countsOutputCap,
    }),
  };
}

export function learnedPrices({ outcome, usage, bill }: ModelAttempt, known: EndpointFacts): Facts {
  const rate = bill.reportedUsd === undefined ? undefined : bill.reportedUsd / (usage.totalTokens || 1);
  // Each write postpones the expiry of all facts, so a small change is not written.
  const isNews = rate !== undefined && (known.usdPerToken === undefined || rate > 1.25 * known.usdPerToken);
  const isUnpriced = usage.costUsd === null;
  return {
    ...(isNews && { usdPerToken: rate }),
    ...(outcome.kind === 'reply' && isUnpriced !== !!known.isUnpriced && { isUnpriced }),
  };
}

/** A model whose calls go wrong about as often as right is asked for plain replies, unless the user has chosen. */
export function learnedProtocol(
  { outcome, isSlip }: ModelAttempt,
  { goodTurns = 0, slips = 0, profile }: EndpointFacts,
  endpoint: ModelEndpoint,
): Facts & EndpointProfile {
  if (endpoint.toolCalls || profile.toolCalls === 'plain' || goodTurns >= TRUSTED_TURNS) return {};
  if (!isSlip)
    return outcome.kind === 'reply' && outcome.entry.calls.length > 0 ? { goodTurns: goodTurns + 1 } : {};
  const isHabit = slips >= TOLERATED_SLIPS && 2 * (slips + 1) > goodTurns;
  return { slips: slips + 1, ...(isHabit && { toolCalls: 'plain' }) };
}
