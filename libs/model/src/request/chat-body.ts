import type OpenAI from 'openai';
import type { EndpointProfile } from '../profile.ts';
import { CACHE_MARK, cacheBreakpoints } from './claude.ts';
import type { Prompt } from './prompt.ts';
import { dataUrl, hasCalls, type AssistantTurn, type UserTurn } from './turns.ts';

/** Some providers need fields of their own beside OpenAI's. */
type Message = OpenAI.ChatCompletionMessageParam & { extra_content?: unknown; thinking_blocks?: unknown };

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
    messages.push({ role: 'user', content: userContent(turn) });
  }
  if (profile.isClaude && !profile.omitCacheMarks) {
    const system = messages.filter(({ role }) => role === 'system');
    for (const message of [...system, ...cacheBreakpoints(messages)]) markForCache(message);
  }
  const { answerSchema: schema } = prompt;
  return {
    model: prompt.model,
    messages,
    tools:
      prompt.tools.length > 0
        ? prompt.tools.map((tool) => ({ type: 'function', function: tool }))
        : undefined,
    response_format: schema && { type: 'json_schema', json_schema: { name: 'answer', schema } },
    stream: !profile.omitStream,
    stream_options: profile.omitStream || profile.omitStreamOptions ? undefined : { include_usage: true },
    [profile.capField ?? 'max_tokens']: prompt.cap,
    temperature: prompt.temperature,
    reasoning_effort: prompt.effort,
  };
}

function userContent({ text, pictures = [] }: UserTurn): OpenAI.ChatCompletionUserMessageParam['content'] {
  if (pictures.length === 0) return text;
  const images = pictures.map((picture) => ({
    type: 'image_url' as const,
    image_url: { url: dataUrl(picture) },
  }));
  return [{ type: 'text', text }, ...images];
}

/** Gateways pass on a mark that sits on a part of the content. */
function markForCache(message: Message): void {
  if (typeof message.content === 'string') message.content = [{ type: 'text', text: message.content }];
  Object.assign(message.content?.at(-1) ?? {}, CACHE_MARK);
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
    thinking_blocks: profile.omitReasoning ? undefined : data?.thinking?.map(({ block }) => block),
    extra_content: kept(data?.extraContent),
  };
}
