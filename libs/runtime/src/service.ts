import { SetupError, type ServiceName } from '@crewline/contracts';
import { loadSettings, secretsOf, type Settings } from '@crewline/settings';
import { createLogger, serveProbes, startTracing, type Logger } from '@crewline/telemetry';

export type { Logger };

/** Ends the service's work. `hurry` fires when there is no more time to drain. */
export type Stop = (hurry: AbortSignal) => Promise<void>;

/** A service sets `problem` while it cannot work, and its `/readyz` then says so. */
export interface Readiness {
  problem: string | null;
}

const DRAIN_MS = 600_000;
const HURRY_MS = 3_000;

/**
 * The life of a service's process. SIGTERM drains it. SIGINT, or the end of its supervisor, aborts the
 * work in flight, which another worker then takes up.
 */
export async function runService(
  name: ServiceName,
  start: (settings: Settings, logger: Logger, readiness: Readiness) => Promise<Stop>,
) {
  process.title = `crewline serve ${name}`;
  let stop: Stop | undefined;
  let stopping: Promise<unknown> | undefined;
  let logger: Logger;
  let flushTraces: () => Promise<unknown>;
  try {
    const settings = loadSettings();
    const { CREWLINE_HOST: host, CREWLINE_METRICS_PORT: port } = settings;
    logger = createLogger(name, settings.CREWLINE_LOG_LEVEL, secretsOf(settings));
    flushTraces = await startTracing(name, settings.environment, (line) => logger.warn(line));
    const readiness: Readiness = { problem: null };
    const whyNotReady = () => (stopping ? 'Stopping.' : stop ? readiness.problem : 'Starting.');
    if (port) await serveProbes(host, port, whyNotReady);
    stop = await start(settings, logger, readiness);
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    console.error(error.message);
    process.exit(2);
  }

  const hurry = new AbortController();
  function shutDown(drainMs: number): void {
    stopping ??= stop?.(hurry.signal)
      .then(flushTraces)
      .finally(() => process.exit(0));
    setTimeout(() => hurry.abort(), drainMs);
    setTimeout(() => process.exit(0), drainMs + HURRY_MS);
  }
  process.on('SIGTERM', () => shutDown(DRAIN_MS));
  process.on('SIGINT', () => shutDown(0));
  process.on('disconnect', () => shutDown(0));
  logger.info('ready');
  process.send?.('ready', undefined, undefined, (error) => error && shutDown(0));
}
