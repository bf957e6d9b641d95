import { picturesIn, withoutPictures, type HistoryEntry } from '@crewline/contracts';
import type { ModelRequest } from '../attempt.ts';
import { effectiveProfile, type EndpointProfile } from '../profile.ts';
import { originOf } from '../provider-data.ts';
import { wireFormats, type Encoded } from '../wire-formats.ts';
import { withoutStaleThinking } from './claude.ts';
import type { Prompt } from './prompt.ts';
import { describeTextProtocol, withCallsAsText } from './text-protocol.ts';
import { wireSchema } from './tool-schema.ts';
import { alternate, turnsOf, type Turn } from './turns.ts';

export interface WireRequest extends Encoded {
  /** The profile that shaped it, with the user's settings and the provider's known needs. */
  profile: EndpointProfile;
  prompt: Prompt;
  /** The output cap that it carries. */
  cap: number | undefined;
}

export function wireRequest(request: ModelRequest): WireRequest {
  const profile = effectiveProfile(request.endpoint, request.profile);
  const whole = promptOf(request, profile);
  const prompt = { ...whole, turns: withoutStaleThinking(whole) };
  return { ...wireFormats[profile.api ?? 'chat'](prompt, profile), profile, prompt, cap: prompt.cap };
}

function promptOf(request: ModelRequest, profile: EndpointProfile): Prompt {
  const { endpoint, tools } = request;
  const isText = profile.toolCalls !== undefined;
  const protocol = isText && tools.length > 0 ? describeTextProtocol(tools) : '';
  const system = [request.system, protocol].filter(Boolean).join('\n\n');

  const history = asSeen(request, profile);
  let turns = turnsOf(history, originOf(endpoint), profile.shortCallIds ?? false, request.pictures);
  if (isText || (profile.callsNeedTools && tools.length === 0)) turns = turns.flatMap(withCallsAsText);
  if (profile.oneCallPerMessage) turns = turns.flatMap(withOneCallEach);
  if (profile.systemAsUser) turns = [{ role: 'user', text: system }, ...turns];

  const cap =
    request.maxOutputTokens ?? endpoint.maxOutputTokens ?? profile.defaultCap ?? profile.affordableCap;
  const effort = profile.reasoningOff ? 'none' : endpoint.reasoningEffort;
  return {
    model: endpoint.model,
    system: profile.systemAsUser ? '' : system,
    turns: alternate(turns),
    tools: (isText ? [] : tools).map((tool) => ({
      name: tool.name,
      description: tool.description,
      parameters: wireSchema(tool, profile),
    })),
    answerSchema: profile.omitAnswerSchema ? undefined : request.answerSchema,
    cap:
      cap === undefined || profile.capField === 'none'
        ? undefined
        : Math.min(cap, profile.largestCap ?? cap, profile.affordableCap ?? cap),
    temperature: profile.omitTemperature ? undefined : endpoint.temperature,
    // The setting is passed on as written, since other providers have levels of their own.
    effort: profile.omitReasoningEffort ? undefined : (effort as Prompt['effort']),
  };
}

function asSeen({ history, pictures }: ModelRequest, profile: EndpointProfile): HistoryEntry[] {
  let left = history.reduce((count, entry) => count + picturesIn(entry).length, 0);
  return history.map((entry) => {
    const own = picturesIn(entry);
    const isAllowed = left <= (profile.maxPictures ?? Infinity);
    left -= own.length;
    if (profile.omitPictures) return withoutPictures(entry, 'you cannot see pictures');
    if (!isAllowed) return withoutPictures(entry, 'the endpoint takes only the latest');
    return own.every(({ id }) => pictures?.has(id))
      ? entry
      : withoutPictures(entry, 'it is no longer stored');
  });
}

function withOneCallEach(turn: Turn): Turn[] {
  if (turn.role === 'user' || turn.calls.length === 0) return [turn];
  return turn.calls.map((call, index) =>
    index === 0 ? { ...turn, calls: [call] } : { role: 'assistant', text: '', calls: [call] },
  );
}
