import { wireFormatNames, type ModelEndpoint } from '@crewline/contracts';
import * as z from 'zod';

// Stored profiles outlive versions: an unknown key is dropped, and an unknown value reads as not learned.
const learned = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
const flag = learned(z.boolean());
const tokens = learned(z.number().int().positive());

/** What one endpoint and model have shown that they need. It is flat, and empty at first. */
export const endpointProfileSchema = z.object({
  /** `chat` records that the Responses API was tried and is absent. */
  api: learned(z.enum(wireFormatNames)),
  toolCalls: learned(z.enum(['text', 'plain'])),
  capField: learned(z.enum(['max_tokens', 'max_completion_tokens', 'none'])),
  largestCap: tokens,
  /** Sent when the caller gives no cap, and the endpoint insists on one or has too low a one of its own. */
  defaultCap: tokens,
  /** What the account's credit still pays for. */
  affordableCap: tokens,
  omitTemperature: flag,
  omitStream: flag,
  omitStreamOptions: flag,
  omitReasoningEffort: flag,
  omitInclude: flag,
  reasoningOff: flag,
  omitReasoning: flag,
  /** Every assistant message needs `reasoning_content`, even one that came without. */
  fillReasoning: flag,
  omitSignatures: flag,
  /** Every turn of calls needs a thought signature, even one that came without. */
  fillSignatures: flag,
  shortCallIds: flag,
  /** What stands for no text beside calls, where null is refused. */
  emptyContent: learned(z.enum(['blank', 'words'])),
  /** A user message may not follow a tool result directly. */
  bridgeResults: flag,
  nameResults: flag,
  oneCallPerMessage: flag,
  systemAsUser: flag,
  /** Past calls are refused in a request that offers no tools. */
  callsNeedTools: flag,
  nullableOptionals: flag,
  /** Tools' schemas keep only the keywords that every provider accepts. */
  reduceSchemas: flag,
  omitAnswerSchema: flag,
  omitPictures: flag,
  maxPictures: learned(z.number().int().positive()),
  /** Claude caches only up to the breakpoints that a request marks. */
  isClaude: flag,
  omitCacheMarks: flag,
  /** Older Claude models take a number of tokens to think in, and no level of effort. */
  thinkingBudget: flag,
});
export type EndpointProfile = z.infer<typeof endpointProfileSchema>;

/** The Messages API wants a cap in every request. */
export const MESSAGES_CAP = 32_000;
export const CLAUDE = /claude|\b(sonnet|opus|haiku)\b/i;

export function isHostedBy({ baseUrl }: ModelEndpoint, ...domains: string[]): boolean {
  const host = `.${new URL(baseUrl).hostname}`;
  return domains.some((domain) => host.endsWith(`.${domain}`));
}

/** The user's settings win over what was learned, and that wins over what is known of a provider. */
export function effectiveProfile(endpoint: ModelEndpoint, profile: EndpointProfile): EndpointProfile {
  const isMistral = /(mi[sx]|code|dev|magi|mini)s?tral/i.test(endpoint.model);
  const isOpenAi = isHostedBy(endpoint, 'openai.com', 'openai.azure.com', 'cognitiveservices.azure.com');
  const api = endpoint.api ?? (isHostedBy(endpoint, 'anthropic.com') ? 'messages' : profile.api);
  const toolCalls = endpoint.toolCalls ?? profile.toolCalls;
  return {
    ...profile,
    api,
    toolCalls: toolCalls === 'native' ? undefined : toolCalls,
    defaultCap: profile.defaultCap ?? (api === 'messages' ? MESSAGES_CAP : undefined),
    isClaude: profile.isClaude ?? CLAUDE.test(endpoint.model),
    capField: profile.capField ?? (isOpenAi ? 'max_completion_tokens' : 'max_tokens'),
    shortCallIds: profile.shortCallIds ?? isMistral,
    bridgeResults: profile.bridgeResults ?? isMistral,
    nullableOptionals: profile.nullableOptionals ?? isHostedBy(endpoint, 'groq.com'),
  };
}
