import { errorMessage, SetupError } from '@crewline/contracts';
import {
  context,
  diag,
  DiagLogLevel,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
  type Span,
} from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor, RandomIdGenerator } from '@opentelemetry/sdk-trace-base';
import { createHash } from 'node:crypto';
import type { SpanNotes, SpanPlan } from './span.ts';

export type Tracing = ReturnType<typeof startSdk>;

function rootIds(jobId: string) {
  const digest = createHash('sha256').update(jobId).digest('hex');
  return { traceId: digest.slice(0, 32), spanId: digest.slice(32, 48) };
}

function exporterFor(environment: Record<string, string>) {
  const { OTEL_TRACES_EXPORTER: kind = 'otlp' } = environment;
  const protocol =
    environment.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL ??
    environment.OTEL_EXPORTER_OTLP_PROTOCOL ??
    'http/protobuf';
  if (kind !== 'otlp') throw new SetupError('OTEL_TRACES_EXPORTER must be otlp or none.');
  if (protocol === 'http/protobuf') return new ProtobufExporter();
  if (protocol === 'http/json') return new JsonExporter();
  throw new SetupError(
    "OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or http/json. Use the collector's port 4318.",
  );
}

export function startSdk(service: string, environment: Record<string, string>, warn: (line: string) => void) {
  // The SDK reads its settings from the process, and ours may have come from .env.
  for (const [name, value] of Object.entries(environment))
    if (name.startsWith('OTEL_')) process.env[name] = value;
  const capturesContent =
    environment.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT?.toLowerCase() === 'true';
  const report = (...parts: unknown[]) => warn(`Tracing: ${parts.map(errorMessage).join(' ')}`);
  diag.setLogger(
    { error: report, warn: report, info: report, debug: report, verbose: report },
    DiagLogLevel.WARN,
  );
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());

  const random = new RandomIdGenerator();
  let nextIds: ReturnType<typeof rootIds> | undefined;
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ 'service.name': `crewline-${service}` }).merge(
      detectResources({ detectors: [envDetector] }),
    ),
    idGenerator: {
      generateTraceId: () => nextIds?.traceId ?? random.generateTraceId(),
      generateSpanId: () => nextIds?.spanId ?? random.generateSpanId(),
    },
    spanProcessors: [new BatchSpanProcessor(exporterFor(environment))],
  });
  const tracer = provider.getTracer('crewline');

  function startRoot(jobId: string, name: string, startTime?: number): Span {
    nextIds = rootIds(jobId);
    const span = tracer.startSpan(name, { startTime }, ROOT_CONTEXT);
    nextIds = undefined;
    return span;
  }

  function end(span: Span, { attributes = {}, content = {}, error }: SpanNotes): void {
    span.setAttributes(attributes);
    for (const [name, value] of capturesContent ? Object.entries(content) : [])
      span.setAttribute(name, typeof value === 'string' ? value : JSON.stringify(value));
    if (error) span.setAttribute('error.type', error).setStatus({ code: SpanStatusCode.ERROR });
    span.end();
  }

  return {
    async inSpan<Result>(plan: SpanPlan<Result>, work: () => Promise<Result>): Promise<Result> {
      const { jobId, name, isClient, attributes, notes = () => ({}) } = plan;
      // A root that is never ended is never sent, but the sampler has judged it as it does in every process.
      const parent = trace.getActiveSpan() ?? startRoot(jobId, '');
      const kind = isClient ? SpanKind.CLIENT : SpanKind.INTERNAL;
      const span = tracer.startSpan(name, { kind, attributes }, trace.setSpan(ROOT_CONTEXT, parent));
      try {
        const result = await context.with(trace.setSpan(ROOT_CONTEXT, span), work);
        const noted = notes(result);
        if (noted) end(span, noted);
        return result;
      } catch (error) {
        end(span, { error: error instanceof Error ? error.constructor.name : '_OTHER' });
        throw error;
      }
    },
    endRoot: (jobId: string, name: string, startedAt: number, notes: SpanNotes) =>
      end(startRoot(jobId, name, startedAt), notes),
    shutdown: () => provider.shutdown(),
  };
}
