import type {
  AssistantEntry,
  HistoryEntry,
  ModelEndpoint,
  Reason,
  ToolSpec,
  Usage,
} from '@crewline/contracts';
import type { EndpointProfile } from './profile.ts';

export interface ModelRequest {
  endpoint: ModelEndpoint;
  profile: EndpointProfile;
  system: string;
  history: HistoryEntry[];
  tools: ToolSpec[];
  /** In base64, by id: the bytes of the history's pictures. */
  pictures?: ReadonlyMap<string, string>;
  /** A JSON Schema that the answer is held to, where the server can do that. */
  answerSchema?: Record<string, unknown>;
  /** Overrides the endpoint's. With neither, no cap is sent. */
  maxOutputTokens?: number;
  signal: AbortSignal;
  /** The answer as it arrives, for live views. Only a `reply` outcome makes it final. */
  onText?: (delta: string) => void;
}

export interface AnnouncedLimits {
  requestsPerMinute?: number;
  tokensPerMinute?: number;
}

/** What a call's price depends on, beside its usage. */
export interface Bill {
  /** The part of the input that was written to the provider's cache. */
  cacheWriteTokens?: number;
  /** What the endpoint says that it cost. */
  reportedUsd?: number;
}

export interface ModelAttempt {
  outcome: ModelOutcome;
  /** Counted whenever the model generated anything, also on failure or abort. It has no cost. */
  usage: Usage;
  bill: Bill;
  announced: AnnouncedLimits;
  /** What a reply has shown about the endpoint, to merge into the profile. */
  noticed?: EndpointProfile;
  /** The model wrote its calls in a form of its own, whether or not they could be read. */
  isSlip?: boolean;
  warning?: string;
}

export type StopCode =
  | 'model_auth'
  | 'model_quota'
  | 'model_not_found'
  | 'model_unavailable'
  | 'model_refused';

/** What happened, by its remedy. The caller applies the remedy and bounds it. */
export type ModelOutcome =
  /** Has text or calls. A call with a `problem` must not run. */
  | { kind: 'reply'; entry: AssistantEntry }
  /** Rate limited; `waitMs` is null when the provider gave no hint. */
  | { kind: 'wait'; message: string; waitMs: number | null }
  /** Too large for the window or for a minute's allowance. With `countsOutputCap`, a lower cap helps too. */
  | {
      kind: 'shrink';
      message: string;
      limitTokens?: number;
      requestedTokens?: number;
      countsOutputCap?: boolean;
    }
  /** Merge `learned` into the profile; the next request then differs. */
  | { kind: 'adapt'; message: string; learned: EndpointProfile }
  /** Append `note` to the history as a user entry. */
  | { kind: 'correct'; message: string; note: string }
  | { kind: 'resend'; message: string; waitMs: number | null }
  | { kind: 'stop'; reason: Reason<StopCode> }
  | { kind: 'aborted' };

export function stop(code: StopCode, message: string): ModelOutcome {
  return { kind: 'stop', reason: { code, message } };
}

export function resend(message: string, waitMs: number | null = null): ModelOutcome {
  return { kind: 'resend', message, waitMs };
}

export function correct(message: string, note: string): ModelOutcome {
  return { kind: 'correct', message, note };
}
