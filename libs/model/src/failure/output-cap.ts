// The two ways in which an output cap that nobody chose stops a reply.
import { estimateTokens } from '@crewline/contracts';
import type { ModelOutcome, ModelRequest } from '../attempt.ts';
import { generatedText, type Draft } from '../reply/draft.ts';
import type { WireRequest } from '../request/wire-request.ts';
import { adapt } from './adaptations.ts';
import { numberIn, type Failure } from './failure.ts';

const SMALLEST_DEFAULT_CAP = 256;
const FIRST_RAISED_CAP = 8_192;
/** A longer reply is a model that repeats itself. */
const LARGEST_RAISED_CAP = 32_768;
/** With less, a coder cannot write a file. */
const SMALLEST_USEFUL_CAP = 1_024;

/** For a reply that was cut off at the provider's own default, or at a cap that was learned. */
export function largerCap(request: ModelRequest, sent: WireRequest, draft: Draft): ModelOutcome | undefined {
  const { cap, profile } = sent;
  const written = draft.usage?.output ?? estimateTokens(generatedText(draft));
  const said = `The reply was cut off after ${written} tokens.`;
  // That reply has used the credit up, unless more has been added since.
  if (cap !== undefined && cap === profile.affordableCap)
    return adapt(
      [{ learned: { affordableCap: undefined }, change: 'the full output cap is tried' }],
      request,
      said,
    );
  // Far below any cap, it was the window that ended it.
  if (written < (cap ?? SMALLEST_DEFAULT_CAP) / 2) return undefined;
  const defaultCap = Math.max(FIRST_RAISED_CAP, 2 * (cap ?? written));
  if (defaultCap > LARGEST_RAISED_CAP) return undefined;
  return adapt(
    [{ learned: { defaultCap }, change: `an output cap of ${defaultCap} is sent` }],
    request,
    said,
  );
}

/** OpenRouter refuses a request whose longest reply would cost more than the credit that is left. */
export function affordableCap(
  { text }: Failure,
  request: ModelRequest,
  said: string,
): ModelOutcome | undefined {
  // Part of the credit is left for the next turns, so that not each of them is refused once.
  const cap = Math.floor(0.8 * (numberIn(text, /can only afford (\d[\d,]*)/i) ?? 0));
  if (cap < SMALLEST_USEFUL_CAP) return undefined;
  const change = `the output cap is ${cap}, which the credit pays for`;
  return adapt([{ learned: { affordableCap: cap }, change }], request, said);
}
