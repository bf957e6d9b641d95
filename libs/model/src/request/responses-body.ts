import type OpenAI from 'openai';
import type { EndpointProfile } from '../profile.ts';
import type { Prompt } from './prompt.ts';
import { dataUrl, type AssistantTurn, type UserTurn } from './turns.ts';

type Item = OpenAI.Responses.ResponseInputItem;

/** Stateless: the provider stores nothing, and reasoning travels encrypted in the history. */
export function responsesBody(
  prompt: Prompt,
  profile: EndpointProfile,
): OpenAI.Responses.ResponseCreateParams {
  const tools = prompt.tools.map((tool) => ({ type: 'function' as const, ...tool, strict: false }));
  return {
    model: prompt.model,
    instructions: prompt.system || undefined,
    input: prompt.turns.flatMap((turn): Item[] =>
      turn.role === 'user' ? [userItem(turn)] : assistantItems(turn, profile),
    ),
    tools: tools.length > 0 ? tools : undefined,
    stream: !profile.omitStream,
    store: false,
    include: profile.omitInclude ? undefined : ['reasoning.encrypted_content'],
    max_output_tokens: prompt.cap,
    temperature: prompt.temperature,
    reasoning: prompt.effort === undefined ? undefined : { effort: prompt.effort },
  };
}

function userItem({ text, pictures = [] }: UserTurn): Item {
  const images = pictures.map(
    (picture) => ({ type: 'input_image', image_url: dataUrl(picture), detail: 'auto' }) as const,
  );
  return { role: 'user', content: images.length > 0 ? [{ type: 'input_text', text }, ...images] : text };
}

function assistantItems({ text, calls, data }: AssistantTurn, profile: EndpointProfile): Item[] {
  // These, and the phase, go back as they came.
  const reasoning = (profile.omitReasoning ? [] : (data?.reasoningItems ?? [])) as object[] as Item[];
  const phase = data?.phase as OpenAI.Responses.EasyInputMessage['phase'];
  // An item's id ties it to the reasoning before it: the provider wants both or neither.
  const withIds = reasoning.length > 0;
  const message = { type: 'message', role: 'assistant', phase } as const;
  const part = { type: 'output_text' as const, text, annotations: [], logprobs: [] };
  const said: Item =
    withIds && data?.messageId
      ? { ...message, id: data.messageId, status: 'completed', content: [part] }
      : { ...message, content: text };
  return [
    ...reasoning,
    ...(text ? [said] : []),
    ...calls.map((call): Item => ({
      type: 'function_call',
      id: withIds ? call.data?.itemId : undefined,
      call_id: call.wireId,
      name: call.name,
      arguments: JSON.stringify(call.arguments),
    })),
    ...calls.map((call): Item => ({
      type: 'function_call_output',
      call_id: call.wireId,
      output: call.result,
    })),
  ];
}
