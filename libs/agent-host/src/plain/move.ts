// A small model does its best work when it is asked one plain thing at a time. So here code makes the tool calls:
// each part looks at the run's history and says what comes next.
import type { HistoryEntry, ToolCall, ToolDeclaration, ToolEntry } from '@crewline/contracts';
import { shortId } from '@crewline/model';
import type { BuildState, Run } from '@crewline/pipeline';
import { randomUUID } from 'node:crypto';
import type * as z from 'zod';
import type { Prompt } from '../metered-model.ts';

export interface PlainContext {
  state: BuildState;
  run: Run;
  history: HistoryEntry[];
}

export type Move =
  | { kind: 'act'; calls: ToolCall[] }
  /** `read` gives the calls that a reply stands for, or what to tell a model whose reply is of no use. */
  | { kind: 'ask'; prompt: Omit<Prompt, 'tools'>; read: (reply: string) => ToolCall[] | { note: string } };

export function callOf<Arguments extends z.ZodObject>(
  { name }: ToolDeclaration<Arguments>,
  input: z.input<Arguments>,
): ToolCall {
  return { id: shortId(randomUUID()), name, arguments: input };
}

export type MadeCall = ToolCall & { result: ToolEntry | undefined };

/** The calls of one tool that these entries hold, oldest first. */
export function callsIn(history: HistoryEntry[], tool: ToolDeclaration): MadeCall[] {
  const results = history.filter((entry) => entry.role === 'tool');
  return history
    .flatMap((entry) => (entry.role === 'assistant' ? entry.calls : []))
    .filter(({ name }) => name === tool.name)
    .map((call) => ({ ...call, result: results.find(({ callId }) => callId === call.id) }));
}

const OUR_TOOLS = /\b(task_complete|ask_user|add_check|assign_task_to_coder|report_finding)\b/;
const OUR_TAGS = /^(The user's idea:|<\/?[a-z_]+>)(\n|$)/gm;

/** A message of the pipeline's without its tags, which small models copy, and its paragraphs about tools. */
export function plainText(message: string, { brief: { idea } }: BuildState): string {
  const plain = (part: string) =>
    part
      .replace(OUR_TAGS, '')
      .split('\n\n')
      .filter((paragraph) => !OUR_TOOLS.test(paragraph))
      .join('\n\n');
  return message.split(`<idea>\n${idea}\n</idea>`).map(plain).join(`${idea}\n`).trim();
}
