import type { Attributes } from '@opentelemetry/api';

export interface SpanNotes {
  attributes?: Attributes;
  /** What users and models wrote. It is sent only if the operator asks for that. */
  content?: Record<string, unknown>;
  /** A short name for what went wrong. */
  error?: string;
}

export interface SpanPlan<Result> {
  jobId: string;
  name: string;
  /** It is a call to another system. */
  isClient?: boolean;
  attributes: Attributes;
  /** Null leaves the span out, for work that turned out not to happen. */
  notes?: (result: Result) => SpanNotes | null;
}
