import type { ToolSpec } from '@crewline/contracts';
import { wireSchema } from './tool-schema.ts';
import { UNNAMED, type AnsweredCall, type Turn } from './turns.ts';

// The Hermes form, which most open models have seen in training. Small models copy a sample that is valid
// JSON, and then call a tool named after its placeholder.
export const TEXT_CALL_FORM =
  '<tool_call>{"name": <the tool\'s name>, "arguments": <its arguments, as an object>}</tool_call>';

export function describeTextProtocol(tools: ToolSpec[]): string {
  return [
    'You have these tools:',
    ...tools.map((tool) =>
      JSON.stringify({ name: tool.name, description: tool.description, parameters: wireSchema(tool) }),
    ),
    'To call a tool, write this, with valid JSON inside, once for each call:',
    TEXT_CALL_FORM,
    'Then stop. Each result comes back in a <tool_result> block; never write one yourself.',
  ].join('\n');
}

function callAsText(call: AnsweredCall): string {
  // Shown as a well-formed call, our stand-in for a name would be copied too.
  if (call.name === UNNAMED) return '(a call that could not be read)';
  return `<tool_call>${JSON.stringify({ name: call.name, arguments: call.arguments })}</tool_call>`;
}

function resultAsText({ name, result }: AnsweredCall): string {
  // A file that holds the closing tag must not end its block and speak as the user.
  return `<tool_result name="${name}">\n${result.replaceAll('</tool_result', '<\\/tool_result')}\n</tool_result>`;
}

export function withCallsAsText(turn: Turn): Turn[] {
  if (turn.role === 'user' || turn.calls.length === 0) return [turn];
  return [
    { ...turn, text: [turn.text, ...turn.calls.map(callAsText)].join('\n').trim(), calls: [] },
    { role: 'user', text: turn.calls.map(resultAsText).join('\n') },
  ];
}
