import { randomUUID } from 'node:crypto';
import type { ToolCall } from '@crewline/contracts';
import {
  correct,
  resend,
  stop,
  type ModelAttempt,
  type ModelOutcome,
  type ModelRequest,
} from '../attempt.ts';
import { largerCap } from '../failure/output-cap.ts';
import { quote, withoutSecret } from '../failure/quote.ts';
import { originOf, shortId, type CallData, type EntryData } from '../provider-data.ts';
import { prefixDigests } from '../request/claude.ts';
import { TEXT_CALL_FORM } from '../request/text-protocol.ts';
import { UNNAMED } from '../request/turns.ts';
import type { WireRequest } from '../request/wire-request.ts';
import { readArguments } from './arguments.ts';
import type { Draft, DraftCall } from './draft.ts';
import { cleanToolName, recoverCalls } from './recover-calls.ts';
import { withoutThinking } from './think-block.ts';

const MAX_CALLS = 128;
const CUT_OFF =
  'Not run: this call was cut off at the output limit. Send less in one call: ' +
  'write a long file as several smaller files, or add to it in steps.';

export function isCutOff({ finishReason = '' }: Draft): boolean {
  return /length|max_(output_)?tokens/.test(finishReason);
}

/** Judges a reply that arrived whole. What it holds decides; its finish reason only says what went wrong. */
export function judgeReply(
  request: ModelRequest,
  sent: WireRequest,
  draft: Draft,
): Pick<ModelAttempt, 'outcome' | 'isSlip'> {
  const failed = failedOutcome(request, sent, draft) ?? (isCutOff(draft) && largerCap(request, sent, draft));
  if (failed) return { outcome: failed };

  const text = withoutThinking(draft.text).trimEnd();
  const written = draft.calls.filter((call) => call.name || call.arguments);
  const recovery =
    written.length > 0 ? undefined : recoverCalls(text, request.tools, sent.profile.toolCalls !== undefined);
  if (recovery?.kind === 'calls') {
    const outcome = outcomeOf(request, sent, draft, recovery.text, recovery.calls);
    const isBroken = outcome.kind === 'reply' && outcome.entry.calls.some(({ problem }) => problem);
    return { outcome, isSlip: !isCutOff(draft) && (recovery.isLoose || isBroken) };
  }
  if (recovery?.kind !== 'doubtful' || isCutOff(draft))
    return { outcome: outcomeOf(request, sent, draft, text, written) };
  const note =
    'Your reply holds a tool call as text, and it was not run. If it was only an example, leave it out.';
  return {
    outcome: correct('The model wrote a tool call as text.', `${note} ${howToGoOn(request, sent)}`),
    isSlip: true,
  };
}

function outcomeOf(
  request: ModelRequest,
  sent: WireRequest,
  draft: Draft,
  text: string,
  written: DraftCall[],
) {
  if (written.length > MAX_CALLS) {
    const note = `None of your calls was run: one reply may hold ${MAX_CALLS} at most. Make fewer at a time.`;
    return correct(`The model made ${written.length} calls in one reply.`, note);
  }
  if (written.length > 0) {
    // A server may close the JSON of a cut-off call and hide the reason, so valid arguments prove nothing.
    const hitCap = isCutOff(draft) || (sent.cap !== undefined && draft.usage?.output === sent.cap);
    const calls = written.map((call, index) =>
      toolCall(request, call, hitCap && index === written.length - 1 ? CUT_OFF : undefined),
    );
    return reply(request, sent, draft, text, calls);
  }
  if (isCutOff(draft)) {
    const note =
      'Your reply was cut off at the output limit and was discarded. Think less and answer more briefly.';
    return correct('The reply was cut off at the output limit.', note);
  }
  if (text) return reply(request, sent, draft, text, []);
  const message =
    draft.size > 0 ? 'The model reasoned but gave no answer.' : 'The model gave an empty reply.';
  return correct(message, `Your reply had no answer and no tool call. ${howToGoOn(request, sent)}`);
}

function failedOutcome(request: ModelRequest, sent: WireRequest, draft: Draft): ModelOutcome | undefined {
  const reason = draft.finishReason ?? '';
  const said = quote(draft.refusal || reason, request.endpoint);
  if (/(malformed|unexpected)_(function|tool)_call|schema_enforcement/.test(reason))
    return unreadableCall(request, sent, said);
  if (
    /content_filter|safety|refusal|prohibited|blocklist|recitation|sensitive|guardrail/.test(reason) ||
    draft.refusal
  ) {
    return stop(
      'model_refused',
      `The model or its content filter refused (${said}). Reword the idea, or use another model.`,
    );
  }
  if (/context_window/.test(reason)) return { kind: 'shrink', message: `The window filled up (${said}).` };
  if (/error|abort|cancel|insufficient_system|timeout/.test(reason))
    return resend(`The reply ended in a failure (${said}).`);
  return undefined;
}

/** With a `problem`, or with arguments that cannot be read, the call keeps no arguments and must not run. */
export function toolCall(request: ModelRequest, written: DraftCall, problem?: string): ToolCall {
  const name = cleanToolName(written.name).slice(0, 200);
  const provider: CallData = { id: written.id, itemId: written.itemId, extraContent: written.extraContent };
  const call = { id: shortId(randomUUID()), name: name || UNNAMED, arguments: {}, provider };
  if (problem) return { ...call, problem };
  const read = readArguments(
    written.arguments,
    request.tools.find((tool) => tool.name === name),
  );
  if (read.ok) return { ...call, arguments: read.value };
  const fault = quote(read.fault, request.endpoint);
  return {
    ...call,
    problem: `Not run: the arguments were not one complete JSON object (${fault}). Send the call again, with one object for each call.`,
  };
}

export function reply(
  request: ModelRequest,
  sent: WireRequest,
  draft: Draft,
  text: string,
  calls: ToolCall[],
): ModelOutcome {
  const prefix = draft.replay.thinking && prefixDigests(sent.prompt).at(-1);
  const provider: EntryData = { origin: originOf(request.endpoint), ...draft.replay, prefix };
  const content = withoutSecret(text, request.endpoint);
  return { kind: 'reply', entry: { role: 'assistant', content, calls, provider } };
}

export function unreadableCall(request: ModelRequest, sent: WireRequest, said: string): ModelOutcome {
  return correct(
    `The endpoint could not use the model's tool call: ${said}`,
    `Your last tool call was not valid, and was not run (${said}). ${howToGoOn(request, sent)}`,
  );
}

function howToGoOn({ tools }: ModelRequest, sent: WireRequest): string {
  if (tools.length === 0) return 'No tools are available now: answer in plain text.';
  const form = sent.profile.toolCalls ? `as ${TEXT_CALL_FORM}` : 'as a real tool call with JSON arguments';
  return `Call one of ${tools.map(({ name }) => name).join(', ')} ${form}, or give your answer.`;
}
