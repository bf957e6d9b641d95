import * as z from 'zod';
import { lenient } from '../json.ts';
import type { CallData, EntryData } from '../provider-data.ts';

export interface DraftCall extends CallData {
  name: string;
  /** As the model wrote them. */
  arguments: string;
}

/** A reply as far as it has arrived, in any wire format. */
export interface Draft {
  text: string;
  reasoning: string;
  refusal: string;
  calls: DraftCall[];
  /** Characters generated so far. */
  size: number;
  finishReason?: string;
  /** The finish reason came in a chunk of its own, after the output, so nothing but usage can follow. */
  closed: boolean;
  /** The endpoint marked the end of the reply. */
  done: boolean;
  /** An event could not be read, so part of the reply is missing. */
  garbled: boolean;
  usage?: ReportedUsage;
  /** Behind a gateway this may differ from the name that was asked for. */
  model?: string;
  /** An error that came inside a successful response. */
  error?: unknown;
  replay: Omit<EntryData, 'origin'>;
}

export interface ReplyReader {
  readonly draft: Draft;
  event(value: unknown): void;
  /** Reads an unstreamed body; false if it is no reply. */
  whole(value: unknown): boolean;
}

export function emptyDraft(): Draft {
  const flags = { closed: false, done: false, garbled: false };
  return { text: '', reasoning: '', refusal: '', calls: [], size: 0, replay: {}, ...flags };
}

export function generatedText({ reasoning, text, refusal, calls }: Draft): string {
  return reasoning + text + refusal + calls.map((call) => call.name + call.arguments).join('');
}

export function argumentsText(value: unknown): string {
  return typeof value === 'string'
    ? value
    : value === undefined || value === null
      ? ''
      : JSON.stringify(value);
}

export interface ReportedUsage {
  input?: number;
  output?: number;
  total?: number;
  cached?: number;
  cacheWrite?: number;
  usd?: number;
}

const count = lenient(z.number().int().nonnegative());
const dollars = lenient(z.number().nonnegative());
const details = lenient(z.object({ cached_tokens: count, cache_write_tokens: count }));

/** The counts of OpenAI's two formats. All zeros, which some servers send as filler, read as no report. */
export const reportedUsageSchema = lenient(
  z
    .object({
      prompt_tokens: count,
      input_tokens: count,
      completion_tokens: count,
      output_tokens: count,
      total_tokens: count,
      prompt_tokens_details: details,
      input_tokens_details: details,
      prompt_cache_hit_tokens: count,
      cached_tokens: count,
      cache_read_input_tokens: count,
      cache_creation_input_tokens: count,
      cost: dollars,
      is_byok: lenient(z.boolean()),
      cost_details: lenient(z.object({ upstream_inference_cost: dollars })),
    })
    .transform((usage): ReportedUsage | undefined => {
      const input = usage.prompt_tokens ?? usage.input_tokens;
      const output = usage.completion_tokens ?? usage.output_tokens;
      const parts = usage.prompt_tokens_details ?? usage.input_tokens_details;
      const cached =
        parts?.cached_tokens ??
        usage.prompt_cache_hit_tokens ??
        usage.cached_tokens ??
        usage.cache_read_input_tokens;
      const cacheWrite = parts?.cache_write_tokens ?? usage.cache_creation_input_tokens;
      // With the user's own key for the provider, OpenRouter's cost is only its fee.
      const upstream = (usage.is_byok && usage.cost_details?.upstream_inference_cost) || 0;
      const usd = usage.cost === undefined ? undefined : usage.cost + upstream;
      return input || output || usage.total_tokens
        ? { input, output, total: usage.total_tokens, cached, cacheWrite, usd }
        : undefined;
    }),
);
