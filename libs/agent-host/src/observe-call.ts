// What a model call tells the metrics and the trace, under OpenTelemetry's conventions for generative AI.
import type { HistoryEntry, ModelEndpoint } from '@crewline/contracts';
import { providerName } from '@crewline/model';
import { inSpan, metrics, type SpanNotes } from '@crewline/telemetry';
import type { MeteredAttempt, Prompt } from './metered-model.ts';

interface Caller {
  jobId: string;
  agent: string;
  endpoint: ModelEndpoint;
}

export async function observeCall(
  { jobId, agent, endpoint }: Caller,
  prompt: Prompt,
  call: () => Promise<MeteredAttempt>,
): Promise<MeteredAttempt> {
  const { model } = endpoint;
  const attributes = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': providerName(endpoint),
    'gen_ai.request.model': model,
    'gen_ai.agent.name': agent,
    'gen_ai.conversation.id': jobId,
  };
  const notes = (result: MeteredAttempt) => notesOn(prompt, result);
  const attempt = await inSpan({ jobId, name: `chat ${model}`, isClient: true, attributes, notes }, call);
  if (!attempt.sent) {
    metrics.limiterWaits.inc({ model });
    metrics.limiterWait.inc({ model }, attempt.waitMs / 1000);
    return attempt;
  }
  const { inputTokens: input, cachedTokens: cached, outputTokens: output, costUsd } = attempt.usage;
  metrics.modelDuration.observe({ agent, model, outcome: attempt.outcome.kind }, attempt.durationMs / 1000);
  for (const [type, count] of Object.entries({ input, cached, output }))
    metrics.tokens.inc({ agent, model, type }, count);
  if (costUsd !== null) metrics.cost.inc({ agent, model }, costUsd);
  return attempt;
}

function notesOn({ system, history }: Prompt, attempt: MeteredAttempt): SpanNotes | null {
  if (!attempt.sent) return null;
  const { outcome, usage, bill } = attempt;
  const reply = outcome.kind === 'reply' ? outcome.entry : undefined;
  const finish = reply?.calls.length ? 'tool_call' : 'stop';
  return {
    attributes: {
      'gen_ai.usage.input_tokens': usage.inputTokens,
      'gen_ai.usage.cache_read.input_tokens': usage.cachedTokens,
      'gen_ai.usage.cache_creation.input_tokens': bill.cacheWriteTokens,
      'gen_ai.usage.output_tokens': usage.outputTokens,
      'gen_ai.response.finish_reasons': reply && [finish],
    },
    content: {
      'gen_ai.system_instructions': [{ type: 'text', content: system }],
      'gen_ai.input.messages': history.map(asMessage),
      'gen_ai.output.messages': reply ? [{ ...asMessage(reply), finish_reason: finish }] : [],
    },
    error: reply ? undefined : outcome.kind === 'stop' ? outcome.reason.code : outcome.kind,
  };
}

function asMessage(entry: HistoryEntry) {
  const { role, content } = entry;
  if (role === 'tool')
    return { role, parts: [{ type: 'tool_call_response', id: entry.callId, response: content }] };
  const calls = role === 'assistant' ? entry.calls : [];
  const parts = calls.map((call) => ({
    type: 'tool_call',
    id: call.id,
    name: call.name,
    arguments: call.arguments,
  }));
  return { role, parts: content ? [{ type: 'text', content }, ...parts] : parts };
}
