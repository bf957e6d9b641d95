import type OpenAI from 'openai';
import type { EndpointProfile } from '../profile.ts';
import type { Prompt } from './prompt.ts';
import { hasCalls, type AssistantTurn } from './turns.ts';

/** Some providers need fields of their own beside OpenAI's. */
type Message = OpenAI.ChatCompletionMessageParam & { extra_content?: unknown };

/** Google's stand-in for a call that it did not sign. */
const UNSIGNED = { google: { thought_signature: 'skip_thought_signature_validator' } };
const EMPTY_CONTENT = { blank: '', words: 'Calling tools.' };

export function chatBody(prompt: Prompt, profile: EndpointProfile): OpenAI.ChatCompletionCreateParams {
  const messages: Message[] = prompt.system ? [{ role: 'system', content: prompt.system }] : [];
  for (const [index, turn] of prompt.turns.entries()) {
    if (turn.role === 'assistant') {
      messages.push(assistantMessage(turn, profile));
      for (const { wireId, name, result } of turn.calls) {
        messages.push({
          role: 'tool',
          tool_call_id: wireId,
          content: result,
          ...(profile.nameResults && { name }),
        });
      }
      continue;
    }
    if (profile.bridgeResults && hasCalls(prompt.turns[index - 1])) {
      messages.push(assistantMessage({ role: 'assistant', text: 'I have the results.', calls: [] }, profile));
    }
    messages.push({ role: 'user', content: turn.text });
  }
  return {
    model: prompt.model,
    messages,
    tools:
      prompt.tools.length > 0
        ? prompt.tools.map((tool) => ({ type: 'function', function: tool }))
        : undefined,
    stream: !profile.omitStream,
    stream_options: profile.omitStream || profile.omitStreamOptions ? undefined : { include_usage: true },
    [profile.capField ?? 'max_tokens']: prompt.cap,
    temperature: prompt.temperature,
    reasoning_effort: prompt.effort,
  };
}

function assistantMessage({ text, calls, data }: AssistantTurn, profile: EndpointProfile): Message {
  const kept = (signature: unknown) => (profile.omitSignatures ? undefined : signature);
  const toolCalls = calls.map((call, index) => ({
    id: call.wireId,
    type: 'function' as const,
    function: { name: call.name, arguments: JSON.stringify(call.arguments) },
    // Of parallel calls, only the first is signed.
    extra_content:
      kept(call.data?.extraContent) ?? (profile.fillSignatures && index === 0 ? UNSIGNED : undefined),
  }));
  return {
    role: 'assistant',
    content: text || (profile.emptyContent ? EMPTY_CONTENT[profile.emptyContent] : null),
    tool_calls: toolCalls.length > 0 ? toolCalls : undefined,
    ...(profile.fillReasoning && { reasoning_content: '(not recorded)' }),
    ...(!profile.omitReasoning && data?.reasoningFields),
    extra_content: kept(data?.extraContent),
  };
}
