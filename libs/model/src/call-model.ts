import { errorMessage, noUsage, type ModelEndpoint } from '@crewline/contracts';
import { correct, resend, stop, type ModelAttempt, type ModelOutcome, type ModelRequest } from './attempt.ts';
import { connectionOutcome, failureOutcome, isBadGeneration, wrongPath } from './failure/failure-outcome.ts';
import { readFailure, type Failure, type ResponseHeaders } from './failure/failure.ts';
import { quote } from './failure/quote.ts';
import { announcedLimits } from './failure/rate-limits.ts';
import { readReply, ReplyTooLarge } from './http/read-body.ts';
import { clientFor, EndpointError, requestOptions } from './http/transport.ts';
import { Watchdog } from './http/watchdog.ts';
import { parseJson } from './json.ts';
import { CLAUDE } from './profile.ts';
import type { Draft, ReplyReader } from './reply/draft.ts';
import { isCutOff, judgeReply } from './reply/reply-outcome.ts';
import { withoutLiveThinking } from './reply/think-block.ts';
import { wireRequest, type WireRequest } from './request/wire-request.ts';
import { truncationWarning, usageOf } from './usage.ts';

/** How the exchange ended: with a whole reply, with the endpoint's error, or with a verdict of our own. */
type Ending =
  | { kind: 'complete' }
  | { kind: 'failed'; failure: Failure }
  | { kind: 'broken'; outcome: ModelOutcome };

const broken = (outcome: ModelOutcome): Ending => ({ kind: 'broken', outcome });

/** Makes one HTTP request. It never waits or retries, and nothing that an endpoint does makes it throw. */
export async function callModel(request: ModelRequest): Promise<ModelAttempt> {
  const { endpoint, signal } = request;
  const unsent = signal.aborted ? ({ kind: 'aborted' } as const) : unusableSettings(endpoint);
  if (unsent) return { outcome: unsent, usage: noUsage, bill: {}, announced: {} };

  const sent = wireRequest(request);
  const onText = request.onText && withoutLiveThinking(request.onText);
  const reader = new sent.Reader(onText);
  const { draft } = reader;
  const watchdog = new Watchdog(endpoint.timeouts, signal);
  let headers: ResponseHeaders = {};
  let ending: Ending;
  try {
    const response = await sent
      .send(clientFor(endpoint), requestOptions(endpoint, sent.profile, watchdog.signal))
      .asResponse();
    headers = Object.fromEntries(response.headers);
    ending = await readResponse(response, headers, request, sent, reader, watchdog);
  } catch (error) {
    if (error instanceof EndpointError) {
      headers = Object.fromEntries(error.headers);
      ending = { kind: 'failed', failure: readFailure(error.status, headers, error.body) };
    } else ending = broken(watchdog.expired ? resend(watchdog.expired) : connectionOutcome(error, endpoint));
  } finally {
    watchdog.stop();
  }

  const failure = ending.kind === 'failed' ? ending.failure : undefined;
  let judged: Pick<ModelAttempt, 'outcome' | 'isSlip'>;
  if (signal.aborted) judged = { outcome: { kind: 'aborted' } };
  else if (ending.kind === 'complete') judged = judgeReply(request, sent, draft);
  else if (ending.kind === 'failed')
    judged = { outcome: failureOutcome(ending.failure, request, sent, draft) };
  else judged = { outcome: ending.outcome };

  const generated = ending.kind === 'complete' || (failure !== undefined && isBadGeneration(failure));
  const warning = truncationWarning(request, draft);
  return {
    ...judged,
    usage: usageOf(request, { ...draft, text: draft.text + (failure?.failedGeneration ?? '') }, generated),
    bill: {
      cacheWriteTokens: draft.usage?.cacheWrite,
      reportedUsd: draft.usage?.usd ?? (Number(headers['x-litellm-response-cost']) || undefined),
    },
    announced: announcedLimits(endpoint, headers, failure?.text),
    ...(!sent.profile.isClaude && showsClaude(draft, headers) && { noticed: { isClaude: true } }),
    ...(warning && { warning }),
  };
}

/** A gateway may offer Claude under any name. */
function showsClaude({ model = '', replay }: Draft, headers: ResponseHeaders): boolean {
  const isRelayed = Object.keys(headers).some((name) => name.startsWith('llm_provider-anthropic-'));
  return isRelayed || CLAUDE.test(`${model} ${headers['x-litellm-model-name'] ?? ''}`) || !!replay.thinking;
}

function unusableSettings({ baseUrl, apiKey }: ModelEndpoint): ModelOutcome | undefined {
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    return stop('model_unavailable', 'OPENAI_BASE_URL must be a URL that starts with http:// or https://.');
  }
  if (/[^ -~]/.test(apiKey)) {
    return stop(
      'model_auth',
      'OPENAI_API_KEY holds a line break or a character that no key has. Paste it again.',
    );
  }
  return undefined;
}

async function readResponse(
  { status, body }: Response,
  headers: ResponseHeaders,
  request: ModelRequest,
  sent: WireRequest,
  reader: ReplyReader,
  watchdog: Watchdog,
): Promise<Ending> {
  const { draft } = reader;
  let whole: string | undefined;
  try {
    if (body) whole = await readReply(body, reader, watchdog);
  } catch (error) {
    if (error instanceof ReplyTooLarge)
      return broken(
        correct(
          error.message,
          'Your reply was far too long and was discarded. Answer briefly, in small steps.',
        ),
      );
    const cause = quote(errorMessage(error), request.endpoint);
    if (!draft.closed) return broken(resend(watchdog.expired ?? `The reply broke off: ${cause}.`));
  }

  if (whole) {
    const value = parseJson(whole);
    if (value === undefined && /^[{[]/.test(whole))
      return broken(resend('The reply broke off: its JSON is incomplete.'));
    if (!reader.whole(value) && draft.error === undefined) {
      const failure = readFailure(status, headers, whole);
      if (failure.status || (value !== undefined && /error|fail/i.test(whole)))
        return { kind: 'failed', failure };
      return broken(wrongPath(request, sent, `It sent: ${quote(failure.message, request.endpoint)}`));
    }
  }

  if (draft.error !== undefined) {
    // OpenRouter follows a reply that reached its cap with an error that only says so again.
    const failure = readFailure(status, headers, draft.error);
    return isCutOff(draft) && /token limit/i.test(failure.text)
      ? { kind: 'complete' }
      : { kind: 'failed', failure };
  }
  if (draft.garbled) return broken(resend('The reply held an event that is not JSON.'));
  // Providers send a finish reason or an end mark, not always both.
  if (draft.finishReason || (draft.done && (draft.size > 0 || draft.usage))) return { kind: 'complete' };
  return broken(
    resend(draft.size > 0 ? 'The reply ended before it was finished.' : 'The endpoint sent no reply.'),
  );
}
