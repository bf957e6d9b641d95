import type { ModelOutcome, ModelRequest } from '../attempt.ts';
import type { EndpointProfile } from '../profile.ts';
import { wireRequest, type WireRequest } from '../request/wire-request.ts';
import { numberIn, type Failure } from './failure.ts';

export interface Lesson {
  learned: EndpointProfile;
  /** Completes "From now on, …". */
  change: string;
}

interface Rule {
  /** All of them must match. */
  when: RegExp[];
  change: string;
  learn: EndpointProfile | ((sent: WireRequest, request: ModelRequest, text: string) => EndpointProfile);
}

const REFUSED =
  /unsupported|n[o']t (?:\w+ )?(?:support|allow|permit|accept|recogni|compatible|available|enabled)|unknown|unrecogni|unexpected|extra_forbidden|extra (?:input|field)|additional propert|invalid(?!_request)|corrupt|not valid|deprecated|only|must|cannot/i;
const UNKNOWN_FIELD =
  /unsupported|n[o']t (?:support|allow|permit)|unknown|unrecogni|unexpected|extra_forbidden|additional propert/i;
const MISSING = /missing|must be (?:passed|provided|sent|included)|required|cannot be empty/i;
const CAP = /max[_ ]?(?:completion_|output_?|new_)?tokens/i;
const DEFAULT_CAP = 4096;

export const REFUSES_TOOLS = new RegExp(
  [
    String.raw`(?:n[o']t|no endpoints.{0,30}) support(?:s|ed)?:? (?:\w+ )?['"\x60]?(?:tools?|function)`,
    String.raw`\b(?:tools|(?:tool|function)[ _-]?(?:use|call\w*))['"\x60]? (?:\w+ ){0,3}(?:not (?:\w+ )?(?:supported|enabled|available|allowed)|unsupported)`,
    String.raw`(?:unknown|unrecogni[sz]ed|unsupported|unexpected)[^.\n]{0,40}\btools\b(?![[.]\d)`,
    String.raw`body\.tools(?![.\w])|enable-auto-tool-choice|tool-call-parser|requires --jinja`,
  ].join('|'),
  'i',
);

function refusedField(name: RegExp, learn: EndpointProfile, what: string): Rule {
  return { when: [name, REFUSED], learn, change: `${what} is not sent` };
}

function largestCap({ cap = 0 }: WireRequest, _request: ModelRequest, text: string): EndpointProfile {
  const largest = numberIn(
    text,
    /(?:at most|(?:less than|lower than|below)(?: or equal to)?|<=|up to|(?:limit|maximum|max)(?: value)?(?: of| is|:)|exceed|> ?)\s?[`'"(]?(\d[\d,]{2,})/i,
    /(?:\[\d+, ?|between \d+ and |from \d+ \(inclusive\) to )(\d{3,})/i,
  );
  if (!largest) return {};
  const allowed = /\(exclusive\)|less than \W?\d/.test(text) ? largest - 1 : largest;
  return allowed < cap ? { largestCap: allowed } : {};
}

function otherCapField(sent: WireRequest, { profile }: ModelRequest, text: string): EndpointProfile {
  if (sent.path === '/messages') return {};
  if (sent.path === '/responses') return { capField: 'none' };
  const field = sent.profile.capField ?? 'max_tokens';
  if (!text.includes(field)) return {};
  if (profile.capField) return { capField: 'none' };
  return { capField: field === 'max_tokens' ? 'max_completion_tokens' : 'max_tokens' };
}

/** Most specific first. No rule undoes another, so adapting always ends. */
const RULES: Rule[] = [
  {
    when: [/\/responses\b|responses (?:api|endpoint)/i, /\buse\b|support|only/i],
    learn: (sent) => (sent.profile.api ? {} : { api: 'responses' }),
    change: 'the Responses API is used',
  },
  {
    when: [/reasoning[_.]effort/i, /\btools?\b/i, /\bnone\b|\/responses/],
    learn: { reasoningOff: true },
    change: 'reasoning is off, as the endpoint refuses it together with tools',
  },
  {
    when: [/(?:at most|up to|maximum(?: of)?|more than) [1-9]\d* images?/i],
    learn: (_sent, _request, text) => ({ maxPictures: numberIn(text, /(\d+) images?/i) }),
    change: 'only the latest pictures are sent',
  },
  {
    when: [
      /\bimages?\b|image_url|input_image|\bvision\b|multi-?modal|mmproj|content\W{0,3} (?:must|should) be a (?:valid )?string/i,
      new RegExp(
        `${REFUSED.source}|no endpoints|not a multi|missing data|at most 0|should be|could not|too many`,
        'i',
      ),
    ],
    learn: { omitPictures: true },
    change: 'pictures are left out, as the endpoint refuses them',
  },
  refusedField(
    /cache_control|content\W{0,3} (?:must|should) be a (?:valid )?string/i,
    { omitCacheMarks: true },
    'a cache breakpoint',
  ),
  refusedField(
    /response_format|json_schema|structured output|grammar/i,
    { omitAnswerSchema: true },
    "the answer's schema",
  ),
  {
    when: [/adaptive|output_config|effort param/i, new RegExp(`${REFUSED.source}|not match`, 'i')],
    learn: { thinkingBudget: true },
    change: 'thinking gets a number of tokens in place of an effort',
  },
  { when: [CAP], learn: largestCap, change: 'the output cap is lower' },
  { when: [CAP, MISSING], learn: { defaultCap: DEFAULT_CAP }, change: 'an output cap is always sent' },
  { when: [CAP, UNKNOWN_FIELD], learn: otherCapField, change: 'that name for the output cap is not used' },
  {
    when: [/thought_?signature/i, MISSING],
    learn: { fillSignatures: true },
    change: 'unsigned calls carry a stand-in signature',
  },
  refusedField(/extra_content|thought[_ ]?signature/i, { omitSignatures: true }, 'a signature'),
  {
    when: [/reasoning_content/, MISSING],
    learn: { fillReasoning: true },
    change: 'every turn carries reasoning',
  },
  refusedField(/\btemperature\b/i, { omitTemperature: true }, 'the temperature'),
  refusedField(/\binclude\b|encrypted content is not supported/i, { omitInclude: true }, '`include`'),
  {
    when: [
      /thinking_blocks|reasoning_(?:content|details|text)|messages\S*\.reasoning\b|(?:property|field|name|type) \W?reasoning\b(?!\.)|'reasoning'\)|encrypted.content|signature.{0,20}thinking/i,
      new RegExp(`${UNKNOWN_FIELD.source}|invalid(?!_request|_argument)|verif|without its`, 'i'),
    ],
    learn: { omitReasoning: true },
    change: 'past reasoning is not sent',
  },
  refusedField(
    /reasoning[_. ]?effort|\b(?:reasoning|thinking)\b/i,
    { omitReasoningEffort: true },
    'the reasoning effort',
  ),
  refusedField(/stream_options|include_usage/i, { omitStreamOptions: true }, '`stream_options`'),
  {
    when: [/\bstream(?:ing)?\b/i, /unsupported|n[o']t (?:\w+ )?support|verified|cannot (?:use|be used)/i],
    learn: { omitStream: true },
    change: 'replies are not streamed',
  },
  {
    when: [
      /(?:tool[ _]?(?:calls?|use)|call)(?:\[\d+\])?[ _.]?ids?\b/i,
      /length|alphanumeric|pattern|too long|characters|duplicate|unique|invalid(?!_request)/i,
    ],
    learn: { shortCallIds: true },
    change: 'call ids are nine letters or digits',
  },
  {
    when: [
      /message_order|role \W?user\W? after|must alternate|user\W? (?:message |role )?(?:cannot|can't|must not) follow/i,
    ],
    learn: { bridgeResults: true },
    change: 'an assistant message parts tool results from a user message',
  },
  {
    when: [/(?:single|one) tool.?calls? (?:at once|at a time|per)/i],
    learn: { oneCallPerMessage: true },
    change: 'each call has a message of its own',
  },
  {
    when: [/function_response\.name|tool\.name|tool message.{0,40}\bname\b/i, MISSING],
    learn: { nameResults: true },
    change: "results carry their tool's name",
  },
  {
    when: [
      /messages\W{1,2}0\W{1,2}role|\b(?:system|developer)\W? (?:role|message|prompt|instruction)|role\W+system/i,
      REFUSED,
    ],
    learn: { systemAsUser: true },
    change: 'the system prompt opens the first user message',
  },
  {
    when: [
      /\bcontent\b/i,
      /null|none\b|nil\b|empty|blank|missing|required|valid string|be a string|content type/i,
    ],
    learn: (sent) => ({ emptyContent: sent.profile.emptyContent ? 'words' : 'blank' }),
    change: 'a message of calls always has text',
  },
  {
    when: [
      /toolConfig.{0,20}must be|without \W?tools\W{0,2} param|tools\W? (?:\w+ )?must be (?:defined|provided)/i,
    ],
    learn: { callsNeedTools: true },
    change: 'past calls go as text when no tools are offered',
  },
  {
    when: [
      /schema|function_?declarations|function\W{1,3}parameters|\b(?:any|one|all)_?of\b|additional_?properties|\$(?:ref|defs)/i,
      new RegExp(`${REFUSED.source}|${MISSING.source}|fail`, 'i'),
    ],
    learn: { reduceSchemas: true },
    change: "tools' schemas keep only the plainest keywords",
  },
  { when: [REFUSES_TOOLS], learn: { toolCalls: 'text' }, change: 'tools are called through text' },
];

export function* lessonsOf({ text }: Failure, request: ModelRequest, sent: WireRequest): Generator<Lesson> {
  for (const { when, learn, change } of RULES) {
    if (!when.every((pattern) => pattern.test(text))) continue;
    yield { change, learned: typeof learn === 'function' ? learn(sent, request, text) : learn };
  }
}

/** The first lesson that really changes the request. */
export function adapt(
  lessons: Iterable<Lesson>,
  request: ModelRequest,
  said: string,
): ModelOutcome | undefined {
  const bodyWith = (learned: EndpointProfile) =>
    JSON.stringify(wireRequest({ ...request, profile: { ...request.profile, ...learned } }).body);
  for (const { learned, change } of lessons) {
    if (bodyWith(learned) !== bodyWith({}))
      return { kind: 'adapt', message: `From now on, ${change}. ${said}`, learned };
  }
  return undefined;
}
