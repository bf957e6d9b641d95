import type Anthropic from '@anthropic-ai/sdk';
import { MESSAGES_CAP, type EndpointProfile } from '../profile.ts';
import { CACHE_MARK, cacheBreakpoints } from './claude.ts';
import type { Prompt } from './prompt.ts';
import type { AssistantTurn, UserTurn } from './turns.ts';

type Block = Anthropic.ContentBlockParam;
type Message = { role: 'user' | 'assistant'; content: Block[] };
type Body = Anthropic.MessageCreateParams & { temperature?: number };

const SMALLEST_THINKING_BUDGET = 1_024;
const THINKING_BUDGETS: Record<string, number> = { minimal: 1_024, low: 2_048, medium: 8_192 };
const LARGEST_THINKING_BUDGET = 16_384;

export function messagesBody(prompt: Prompt, profile: EndpointProfile): Body {
  const messages: Message[] = [];
  function add(role: Message['role'], content: Block[]): void {
    const last = messages.at(-1);
    if (last?.role === role) last.content.push(...content);
    else if (content.length > 0) messages.push({ role, content });
  }
  for (const turn of prompt.turns) {
    add(turn.role, turn.role === 'user' ? userBlocks(turn) : assistantBlocks(turn, profile));
    if (turn.role === 'assistant') add('user', turn.calls.map(resultBlock));
  }
  const mark = profile.omitCacheMarks ? {} : CACHE_MARK;
  for (const { content } of cacheBreakpoints(messages)) Object.assign(content.at(-1) ?? {}, mark);

  const cap = prompt.cap ?? MESSAGES_CAP;
  const thinking = thinkingFor(prompt.effort, cap, profile);
  const tools = prompt.tools.map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: { ...parameters, type: 'object' as const },
  }));
  return {
    model: prompt.model,
    max_tokens: cap,
    // The tools come before the system prompt, so this mark covers them too.
    system: prompt.system ? [{ type: 'text', text: prompt.system, ...mark }] : undefined,
    messages,
    tools: tools.length > 0 ? tools : undefined,
    stream: !profile.omitStream,
    temperature: thinking.thinking ? undefined : prompt.temperature,
    ...thinking,
  };
}

function thinkingFor(
  effort: Prompt['effort'],
  cap: number,
  { thinkingBudget }: EndpointProfile,
): Pick<Body, 'thinking' | 'output_config'> {
  if (!effort || effort === 'none') return {};
  if (!thinkingBudget)
    return {
      thinking: { type: 'adaptive' },
      output_config: { effort: effort === 'minimal' ? 'low' : effort },
    };
  const budget = Math.min(THINKING_BUDGETS[effort] ?? LARGEST_THINKING_BUDGET, Math.floor(cap / 2));
  return budget < SMALLEST_THINKING_BUDGET ? {} : { thinking: { type: 'enabled', budget_tokens: budget } };
}

function userBlocks({ text, pictures = [] }: UserTurn): Block[] {
  const images = pictures.map(({ mediaType, base64 }): Block => ({
    type: 'image',
    source: { type: 'base64', media_type: mediaType, data: base64 },
  }));
  return [{ type: 'text', text }, ...images];
}

function assistantBlocks({ text, calls, data }: AssistantTurn, profile: EndpointProfile): Block[] {
  const blocks: Block[] = [
    ...(text ? [{ type: 'text' as const, text }] : []),
    ...calls.map((call): Block => ({
      type: 'tool_use',
      id: call.wireId,
      name: call.name,
      input: call.arguments,
    })),
  ];
  // These go back as they came, and where they stood.
  for (const { after, block } of profile.omitReasoning ? [] : (data?.thinking?.toReversed() ?? []))
    blocks.splice(after, 0, block as object as Block);
  return blocks;
}

function resultBlock({ wireId, result }: AssistantTurn['calls'][number]): Block {
  return { type: 'tool_result', tool_use_id: wireId, content: result };
}
