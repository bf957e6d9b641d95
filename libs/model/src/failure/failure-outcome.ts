import { causeOf, errorCode, errorMessage, type ModelEndpoint } from '@crewline/contracts';
import { resend, stop, type ModelOutcome, type ModelRequest } from '../attempt.ts';
import type { Draft } from '../reply/draft.ts';
import { reply, toolCall, unreadableCall } from '../reply/reply-outcome.ts';
import { findCallBlocks } from '../reply/text-calls.ts';
import type { WireRequest } from '../request/wire-request.ts';
import { adapt, lessonsOf, REFUSES_TOOLS } from './adaptations.ts';
import type { Failure } from './failure.ts';
import { affordableCap } from './output-cap.ts';
import { namesTheWindow, overflowOutcome, saysTooLong } from './overflow.ts';
import { quote, shownUrl } from './quote.ts';
import { isRateLimit, LONGEST_WAIT_MS, rateLimitOutcome, retryHintMs } from './rate-limits.ts';

const BAD_GENERATION =
  /tool_use_failed|output_parse_failed|malformed_function_call|(?:error parsing|(?:failed|unable) to parse) (?:the )?(?:tool|function).?call|failed to parse (?:input|output) at pos|model (?:produced|generated) (?:an )?invalid|tool call validation failed/i;
// Never "quota" or "billing" alone: Google words its limits for a minute that way.
const NO_CREDIT =
  /insufficient[_ ](?:\w+ )?(?:balance|credit|funds)|insufficient_(?:user_)?quota|exceeded_current_quota|billing_(?:hard_limit|not_active)|credit balance|(?:out of|no|all available) credits|spend(?:ing)?[ _]limit|specified (?:workspace )?API usage limit|budget.{0,12}exceeded|arrearage|余额不足/i;
const FILTERED =
  /content[_ ](?:filter|policy|management|exists risk)|ResponsibleAI|requires moderation|\bflagged\b|data_?inspection_?failed|inappropriate content|prohibited_content|safety (?:system|filter)/i;
const BAD_KEY =
  /(?:invalid|incorrect|missing|expired|wrong|no)[ _](?:[\w-]+ )?(?:api[ _-]?key|subscription key|credentials|(?:access|auth\w*|bearer) token)|api[ _-]?key.{0,30}(?:invalid|not valid|expired|missing)|authenticat|unauthori[sz]ed/i;
const UNKNOWN_MODEL =
  /model_?not_?(?:found|available|supported)|deployment_?not_?found|\bmodels?\b.{0,120}(?:not found|not exist|n't exist|decommissioned|deprecated|no longer (?:available|supported)|not loaded)|(?:unknown|invalid|no such|unsupported|not a valid)[ _]model|no models? loaded|no endpoints found|^model: |access to (?:the )?model/i;
const UNKNOWN_PATH =
  /(?:unexpected|unknown|invalid|unsupported) (?:endpoint|path|route|(?:request )?url)|no route/i;
const TRANSIENT_STATUSES = new Set([408, 409, 423, 424, 425, 499]);

/** The model ran, and the server refused its call. */
export function isBadGeneration(failure: Failure): boolean {
  return failure.failedGeneration !== undefined || BAD_GENERATION.test(failure.text);
}

/** Sorts an error by its remedy. Codes and wording come before the status, which providers choose freely. */
export function failureOutcome(
  failure: Failure,
  request: ModelRequest,
  sent: WireRequest,
  draft: Draft,
): ModelOutcome {
  const { endpoint } = request;
  const { status, text } = failure;
  const words = quote(failure.message, endpoint);
  const said = `The endpoint said${status ? ` (HTTP ${status})` : ''}: ${words || 'nothing more'}`;

  if (status && status < 400) {
    const target = quote(failure.headers.location?.replace(/\?.*/, '') ?? 'another address', endpoint);
    return stop(
      'model_unavailable',
      `${shownUrl(endpoint)} redirects to ${target}. Set OPENAI_BASE_URL to the API's own address.`,
    );
  }
  if (isBadGeneration(failure)) return badGeneration(failure, request, sent, draft, words);
  const cheaper = affordableCap(failure, request, said);
  if (cheaper) return cheaper;
  if (status === 402 || NO_CREDIT.test(text)) {
    return stop(
      'model_quota',
      `The account is out of credit. Add credit or use another key, then resume. ${said}`,
    );
  }
  if (status === 401) return wrongKey(endpoint, said);
  if (namesTheWindow(failure)) {
    // An output cap above the model's own is refused in words that mention the window too.
    const isAboutCap = /maximum value for|^\W?max_\w*tokens\W? must be/i.test(text);
    return (
      (isAboutCap && adapt(lessonsOf(failure, request, sent), request, said)) ||
      overflowOutcome(failure, said, sent.cap)
    );
  }
  if (isRateLimit(failure)) return rateLimitOutcome(failure, said, sent.cap);

  const isOutage = status === undefined || status >= 500 || TRANSIENT_STATUSES.has(status);
  if (FILTERED.test(text) && !(status && isOutage)) {
    const categories = quote(failure.filteredCategories.join(', '), endpoint);
    const filter = `The provider's content filter${categories && ` (${categories})`}`;
    return stop(
      'model_refused',
      `${filter} refused the request. Reword the idea, or use another endpoint. ${said}`,
    );
  }
  // Local servers answer 500 when their template refuses a request; a gateway's outage teaches nothing.
  const mayTeach = draft.size === 0 && (status ?? 0) <= 501;
  const adapted = mayTeach && adapt(lessonsOf(failure, request, sent), request, said);
  if (adapted) return adapted;
  if (saysTooLong(failure)) return overflowOutcome(failure, said, sent.cap);
  if (REFUSES_TOOLS.test(text)) {
    const remedy = 'Use a model with tool calls, turn them on in the server, or set toolCalls to "text".';
    return stop('model_unavailable', `The endpoint refuses tools. ${remedy} ${said}`);
  }
  if (UNKNOWN_MODEL.test(text) && (status ?? 0) <= 500) {
    const model = quote(endpoint.model, endpoint);
    return stop(
      'model_not_found',
      `${shownUrl(endpoint)} has no model "${model}" for this key. Check OPENAI_MODEL. ${said}`,
    );
  }
  if (status === 403 || status === 407 || (BAD_KEY.test(text) && (status ?? 0) < 500))
    return wrongKey(endpoint, said);
  if (status === 404 || status === 405 || status === 501 || UNKNOWN_PATH.test(text))
    return wrongPath(request, sent, said);
  if (isOutage && !(status === undefined && /invalid_request/.test(text))) {
    const waitMs = retryHintMs(failure);
    return resend(`The endpoint failed. ${said}`, waitMs && Math.min(waitMs, LONGEST_WAIT_MS));
  }
  return stop(
    'model_unavailable',
    `The endpoint refuses the request. Check the model and its settings, or use another. ${said}`,
  );
}

function badGeneration(
  failure: Failure,
  request: ModelRequest,
  sent: WireRequest,
  draft: Draft,
  words: string,
): ModelOutcome {
  if (/got null/.test(failure.text)) {
    const lesson = { learned: { nullableOptionals: true }, change: 'optional fields may be null' };
    const adapted = adapt([lesson], request, `The endpoint said: ${words}`);
    if (adapted) return adapted;
  }
  const written = findCallBlocks(failure.failedGeneration ?? '').flatMap((block) => block.calls);
  const named = written.filter((call) => call.name);
  if (named.length === 0 || request.tools.length === 0) return unreadableCall(request, sent, words);
  const names = request.tools.map(({ name }) => name).join(', ');
  const problem = `Not run: the call was not valid (${words}). Call one of ${names}, with JSON arguments that fit its schema.`;
  return reply(
    request,
    sent,
    draft,
    '',
    named.map((call) => toolCall(request, call, problem)),
  );
}

function wrongKey(endpoint: ModelEndpoint, said: string): ModelOutcome {
  const cause = endpoint.apiKey ? 'refused the API key, or its access' : 'needs an API key';
  return stop(
    'model_auth',
    `${shownUrl(endpoint)} ${cause}. Set OPENAI_API_KEY to a key for it, then resume. ${said}`,
  );
}

/** Something answered, but not the API. */
export function wrongPath(request: ModelRequest, sent: WireRequest, said: string): ModelOutcome {
  const lesson = {
    learned: { api: 'chat', reasoningOff: true },
    change: 'reasoning is off, as the endpoint has no Responses API',
  } as const;
  const adapted = sent.path === '/responses' && !request.endpoint.api && adapt([lesson], request, said);
  if (adapted) return adapted;
  const url = shownUrl(request.endpoint);
  const base = url.replace(/\/(chat\/completions|responses|messages)$/, '');
  let remedy = 'Check OPENAI_BASE_URL and OPENAI_MODEL.';
  if (base !== url) remedy = `Set OPENAI_BASE_URL to ${base}.`;
  else if (!/\/v\d/.test(new URL(url).pathname)) remedy = `OPENAI_BASE_URL may lack /v1: try ${url}/v1.`;
  return stop('model_unavailable', `No model API answers at ${url}${sent.path}. ${remedy} ${said}`);
}

export function connectionOutcome(thrown: unknown, endpoint: ModelEndpoint): ModelOutcome {
  const error = causeOf(thrown);
  const code = errorCode(error) ?? '';
  const cause = quote(errorMessage(error) || code, endpoint);
  const url = shownUrl(endpoint);
  if (/CERT|UNABLE_TO_VERIFY|WRONG_VERSION_NUMBER/.test(code)) {
    const remedy =
      'Check http or https in OPENAI_BASE_URL; for a private authority, set NODE_EXTRA_CA_CERTS.';
    return stop('model_unavailable', `No secure connection to ${url} (${cause}). ${remedy}`);
  }
  return resend(`No answer from ${url} (${cause}). Check that the server is running, and OPENAI_BASE_URL.`);
}
