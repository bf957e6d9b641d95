export { createLogger, type Logger } from './logger.ts';
export { metrics, renderMetrics, takeCounts, type Counts } from './metrics.ts';
export { serveProbes } from './probes.ts';
export type { SpanNotes } from './span.ts';
export { inSpan, startTracing, traceJob } from './tracing.ts';
