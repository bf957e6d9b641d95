import {
  estimateTokens,
  noUsage,
  picturesIn,
  pictureTokens,
  type HistoryEntry,
  type ToolSpec,
  type Usage,
} from '@crewline/contracts';
import type { ModelRequest } from './attempt.ts';
import { memoize } from './memoize.ts';
import { entryDataOf } from './provider-data.ts';
import { generatedText, type Draft } from './reply/draft.ts';
import { wireSchema } from './request/tool-schema.ts';

type RequestInput = Pick<ModelRequest, 'system' | 'history' | 'tools'>;

/** What a chat template adds around a message, a call or a tool. */
const FRAME_TOKENS = 4;
/** No server's window is this small, so a lower count is not a sign of truncation. */
const SMALLEST_WINDOW_TOKENS = 1024;

const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);
const framed = (text: string) => FRAME_TOKENS + estimateTokens(text);

const entryTokens = memoize((entry: HistoryEntry) => {
  const calls = entry.role === 'assistant' ? entry.calls : [];
  const texts = [entry.content, ...calls.map((call) => call.name + JSON.stringify(call.arguments))];
  return sum([...texts.map(framed), ...picturesIn(entry).map(pictureTokens)]);
});

const toolTokens = memoize((tool: ToolSpec) =>
  framed(tool.name + tool.description + JSON.stringify(wireSchema(tool))),
);

function visibleTokens({ system, history, tools }: RequestInput): number {
  return framed(system) + sum(history.map(entryTokens)) + sum(tools.map(toolTokens));
}

const reasoningTokens = memoize((entry: HistoryEntry) => {
  const data = entry.role === 'assistant' ? entryDataOf(entry) : undefined;
  const fields = data?.thinking ?? data?.reasoningFields;
  return fields ? estimateTokens(JSON.stringify(fields)) : 0;
});

/** The input of a request, with the reasoning that goes back in it, and without the output cap. */
export function estimateRequestTokens(request: RequestInput): number {
  return visibleTokens(request) + sum(request.history.map(reasoningTokens));
}

/** `generated` is for a failure that shows that the model ran, though none of its output arrived. */
export function usageOf(request: RequestInput, draft: Draft, generated: boolean): Usage {
  const reported = draft.usage;
  if (!generated && !reported && draft.size === 0) return noUsage;
  const inputTokens = reported?.input || estimateRequestTokens(request);
  const outputTokens = reported?.output || estimateTokens(generatedText(draft));
  return {
    requests: 1,
    inputTokens,
    cachedTokens: Math.min(reported?.cached ?? 0, inputTokens),
    outputTokens,
    // Some providers count reasoning only in the total.
    totalTokens: Math.max(reported?.total ?? 0, inputTokens + outputTokens),
    costUsd: null,
    estimated: inputTokens !== reported?.input || outputTokens !== reported.output,
  };
}

/** Some local servers drop the oldest messages without a word; only their count of the input shows it. */
export function truncationWarning(request: RequestInput, { usage }: Draft): string | undefined {
  if (!usage?.input || usage.input <= SMALLEST_WINDOW_TOKENS || usage.cached) return undefined;
  // Providers count pictures in very different ways.
  const sent = visibleTokens(request) - sum(request.history.flatMap(picturesIn).map(pictureTokens));
  if (usage.input > sent * 0.6) return undefined;
  return (
    `The endpoint read ${usage.input} of about ${sent} tokens, so it probably dropped the oldest messages. ` +
    'Raise its window (OLLAMA_CONTEXT_LENGTH for Ollama), and set CREWLINE_CONTEXT_TOKENS to match.'
  );
}
