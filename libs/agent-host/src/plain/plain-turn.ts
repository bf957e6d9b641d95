import type { Agent } from '@crewline/agent';
import type { AssistantEntry } from '@crewline/contracts';
import { definitionOf, paragraphs, type StepEvent, type StepOutcome } from '@crewline/pipeline';
import { askModel, type ModelCallContext } from '../ask-model.ts';
import { remedyFor } from '../remedies.ts';
import { build } from './build.ts';
import type { Move, PlainContext } from './move.ts';
import { plan, test, writeDocument } from './parts.ts';

type Plain = NonNullable<Agent['plain']>;

export async function takePlainTurn(
  plain: Plain,
  context: PlainContext,
  call: ModelCallContext,
  onReply: (reply: AssistantEntry) => StepEvent,
): Promise<StepOutcome> {
  const move = nextMove(plain, context);
  if (move.kind === 'act') return { event: onReply({ role: 'assistant', content: '', calls: move.calls }) };
  return askModel(call, { ...move.prompt, tools: [] }, ({ content }) => {
    const calls = move.read(content);
    if (Array.isArray(calls)) return onReply({ role: 'assistant', content, calls });
    const failure = { kind: 'correct', message: 'The reply held nothing to use.', note: calls.note } as const;
    return remedyFor(failure, context.run, call.model.settings.retries);
  });
}

function nextMove(plain: Plain, context: PlainContext): Move {
  if (plain.part === 'plans') return plan(context);
  const system = paragraphs(plain.prompt.trim(), definitionOf(context.state, context.run.agent)?.prompt);
  return { writes: writeDocument, builds: build, tests: test }[plain.part](system, context);
}
