// A job's trace id is worked out from the job's id, so every service joins the trace with nothing passed along.
import { errorMessage } from '@crewline/contracts';
import type { SpanNotes, SpanPlan } from './span.ts';
import type { Tracing } from './trace-sdk.ts';

let tracing: Tracing | undefined;

/** With no endpoint in the `OTEL_*` settings nothing is loaded or sent. Returns the way to send what is left. */
export async function startTracing(
  service: string,
  environment: Record<string, string>,
  warn: (line: string) => void,
) {
  const isOff =
    environment.OTEL_SDK_DISABLED?.toLowerCase() === 'true' || environment.OTEL_TRACES_EXPORTER === 'none';
  const isAskedFor =
    environment.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ??
    environment.OTEL_EXPORTER_OTLP_ENDPOINT ??
    environment.OTEL_TRACES_EXPORTER;
  if (isAskedFor && !isOff) tracing = (await import('./trace-sdk.ts')).startSdk(service, environment, warn);
  return async () =>
    tracing?.shutdown().catch((error: unknown) => warn(`Traces were lost: ${errorMessage(error)}`));
}

/** Does the work in a span of the job's trace, under the span that is active or else under the job's own. */
export function inSpan<Result>(plan: SpanPlan<Result>, work: () => Promise<Result>): Promise<Result> {
  return tracing ? tracing.inSpan(plan, work) : work();
}

/** Sends the span that covers the whole job. Only its end is known to one process. */
export function traceJob(jobId: string, name: string, startedAt: number, notes: SpanNotes): void {
  tracing?.endRoot(jobId, name, startedAt, notes);
}
