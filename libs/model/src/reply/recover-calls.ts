import { assignTaskTool, type ToolSpec } from '@crewline/contracts';
import { parseJson } from '../json.ts';
import type { DraftCall } from './draft.ts';
import { findCallBlocks, type CallBlock } from './text-calls.ts';

export type Recovery =
  | { kind: 'none' }
  /** `isLoose` says that more was written after the calls, or that a call had no name. */
  | { kind: 'calls'; text: string; calls: DraftCall[]; isLoose: boolean }
  /** It reads like a call, but may be an example or names no tool on offer. */
  | { kind: 'doubtful' };

const EXAMPLE =
  /\b(examples?|e\.g\.|for instance|such as|looks? like|would|could|(don't|do not|never) (call|run))\b/i;
const EXPLANATION =
  /^\W*(is|that|this|these|the above)\b.{0,60}\b(how|examples?|format|syntax|would|looks?)\b|^.{0,80}\b(example|(don't|do not) (call|run))\b/i;
const FENCE = /```\w*/g;
const JSON_BLOCK = /^```(?:json)?\n([{[][^]{0,20000}?)^```|(?<![^])[{[][^]*/gm;

/** Drops what gpt-oss and others leak around a tool's name. */
export function cleanToolName(name: string): string {
  return name
    .replace(/<\|[^]*/, '')
    .trim()
    .replace(/^functions[./]/, '');
}

/** `isProtocol` says that we asked for calls as text, so its markup is taken at its word. */
export function recoverCalls(reply: string, tools: ToolSpec[], isProtocol: boolean): Recovery {
  if (tools.length === 0) return { kind: 'none' };
  const isOffered = ({ name }: DraftCall) => tools.some((tool) => tool.name === cleanToolName(name));
  const found = findCallBlocks(reply).filter(
    (block) => block.calls.some(isOffered) || (block.isTagged && !isInCode(reply.slice(0, block.start))),
  );
  const blocks = beforeInventedResult(reply, found);
  const [first] = blocks;
  if (!first) return isProtocol && opensCall(reply) ? { kind: 'doubtful' } : namelessCalls(reply, tools);

  const before = reply.slice(0, first.start);
  const text = before.replace(/```\w*\s*$/, '').trim();
  const isLoose = proseIn(reply.slice(blocks.at(-1)?.end).replace(/<tool_res[^]*/, '')) !== '';
  const calls = blocks.flatMap((block) => block.calls);
  const isPlainlyCall = first.isTagged && !isInCode(before);
  if (isProtocol && isPlainlyCall) return { kind: 'calls', text, calls, isLoose };
  if (isIntroducedAsExample(text) || !calls.every(isOffered)) return { kind: 'doubtful' };
  if (!isLoose) return { kind: 'calls', text, calls, isLoose };

  // A reply that opens with a call means it, unless it goes on to explain it. What follows rests on invented results.
  const gap = blocks.findIndex((block, index) => proseIn(reply.slice(block.end, blocks[index + 1]?.start)));
  const [nextLine = ''] = proseIn(reply.slice(blocks[gap]?.end)).split('\n');
  if (!isPlainlyCall || text !== '' || EXPLANATION.test(nextLine)) return { kind: 'doubtful' };
  return { kind: 'calls', text, calls: blocks.slice(0, gap + 1).flatMap((block) => block.calls), isLoose };
}

const proseIn = (text: string) => text.replace(FENCE, '').trim();
const isIntroducedAsExample = (before: string) => EXAMPLE.test(before.slice(before.lastIndexOf('\n') + 1));

/** A planner's tasks as bare JSON. For any other tool that may be a proposal, and running it would change something. */
function namelessCalls(reply: string, tools: ToolSpec[]): Recovery {
  const { name, arguments: schema } = assignTaskTool;
  const blocks = tools.some((tool) => tool.name === name) ? [...reply.matchAll(JSON_BLOCK)] : [];
  const found = blocks.flatMap(({ index, 1: fenced, 0: whole }) =>
    [parseJson(fenced ?? whole)]
      .flat()
      .filter((value) => schema.safeParse(value).success)
      .map((value) => ({
        leadIn: reply.slice(0, index).trim(),
        call: { name, arguments: JSON.stringify(value) },
      })),
  );
  if (!found[0]) return { kind: 'none' };
  if (found.some(({ leadIn }) => isIntroducedAsExample(leadIn))) return { kind: 'doubtful' };
  return { kind: 'calls', text: found[0].leadIn, calls: found.map(({ call }) => call), isLoose: true };
}

/** A line begins with the protocol's tag, whatever follows it. */
function opensCall(reply: string): boolean {
  const index = reply.search(/^ {0,8}<tool_call>/m);
  return index >= 0 && !isInCode(reply.slice(0, index));
}

function isInCode(before: string): boolean {
  return before.endsWith('`') || (before.match(FENCE)?.length ?? 0) % 2 === 1;
}

/** A model that writes a result itself bases its later calls on fiction. */
function beforeInventedResult(reply: string, blocks: CallBlock[]): CallBlock[] {
  const cut = blocks.findIndex((block, index) =>
    /<tool_res(ult|ponse)/.test(reply.slice(block.end, blocks[index + 1]?.start)),
  );
  return cut < 0 ? blocks : blocks.slice(0, cut + 1);
}
