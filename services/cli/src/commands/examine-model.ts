import { toolSpec } from '@crewline/agent';
import { taskCompleteTool, type HistoryEntry, type ModelEndpoint } from '@crewline/contracts';
import { callModel, type EndpointProfile } from '@crewline/model';
import type { ModelSettings } from '@crewline/settings';
import type { Finding } from './doctor.ts';

/** A coder's first request, with room for a file, needs about this much. */
const SMALLEST_WINDOW = 6_000;
const MAX_ATTEMPTS = 10;
const TIMEOUT_MS = 180_000;

// As long as a coder's early requests, so that a window too small for those is refused, or shows in the usage.
const PADDING = 'This line only makes the request as long as a real one.\n'.repeat(320);

/** Makes one real tool call, adapting the request as the agents would. */
export async function examineModel({ endpoint, contextTokens }: ModelSettings): Promise<Finding> {
  const finding = (status: Finding['status'], detail: string) => ({
    status,
    detail: `${endpoint.model}: ${detail}`,
  });
  const tooSmall = (tokens: number | string) =>
    finding(
      'failed',
      `Its window (${tokens} tokens) is too small; agents need ${SMALLEST_WINDOW} and work well from 32000. Raise it on the server and in CREWLINE_CONTEXT_TOKENS.`,
    );
  if (contextTokens !== undefined && contextTokens < SMALLEST_WINDOW) return tooSmall(contextTokens);

  const history: HistoryEntry[] = [
    { role: 'user', content: `${PADDING}\nCall task_complete with the result "ok".` },
  ];
  const isPlain = endpoint.toolCalls === 'plain';
  const request = {
    endpoint: withShortTimeout(endpoint),
    system: 'You are being tested.',
    history,
    tools: isPlain ? [] : [toolSpec(taskCompleteTool)],
  };
  const profile: EndpointProfile = {};
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const { outcome, warning, announced } = await callModel({
      ...request,
      profile,
      signal: new AbortController().signal,
    });
    switch (outcome.kind) {
      case 'adapt':
        Object.assign(profile, outcome.learned);
        continue;
      case 'stop':
        return finding('failed', outcome.reason.message);
      case 'shrink':
        if (!outcome.countsOutputCap || request.endpoint.maxOutputTokens === 1_000)
          return tooSmall(outcome.limitTokens ?? 'under 5000');
        request.endpoint.maxOutputTokens = 1_000;
        continue;
      case 'wait':
        return finding('warning', `The key works, but it is rate limited right now. ${outcome.message}`);
      case 'aborted':
        continue;
      case 'resend':
        return finding(
          'failed',
          `${outcome.message} Check that the server is running and that OPENAI_BASE_URL is right.`,
        );
      case 'correct':
        return finding('failed', `${outcome.message} Choose a model that supports tool calls.`);
      case 'reply':
        if (warning) return finding('failed', warning);
        if (isPlain) return finding('ok', 'It answered. It is asked for plain replies, and calls no tools.');
        if (outcome.entry.calls.length === 0) {
          return finding(
            'failed',
            'It answered without calling the tool. Choose a model with tool support, or set CREWLINE_TOOL_CALLS to text or plain.',
          );
        }
        if (profile.toolCalls === 'text') {
          return finding(
            'warning',
            'It has no native tool support, so calls go as text. That worked, but is less reliable.',
          );
        }
        return finding(
          'ok',
          `It made a tool call.${announced.tokensPerMinute ? ` The plan allows ${announced.tokensPerMinute} tokens a minute.` : ''}`,
        );
    }
  }
  return finding(
    'failed',
    'The endpoint refused every form of the request. Choose another model or endpoint.',
  );
}

function withShortTimeout(endpoint: ModelEndpoint): ModelEndpoint {
  const { firstTokenMs, gapMs, totalMs } = endpoint.timeouts;
  return { ...endpoint, timeouts: { firstTokenMs, gapMs, totalMs: Math.min(totalMs, TIMEOUT_MS) } };
}
