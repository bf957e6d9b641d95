import { errorMessage, SetupError } from '@crewline/contracts';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { collectDefaultMetrics, Registry } from 'prom-client';

/** Serves what an orchestrator asks of one process: whether it lives, whether it works, and its own metrics. */
export async function serveProbes(
  host: string,
  port: number,
  whyNotReady: () => string | null,
): Promise<void> {
  const register = new Registry();
  collectDefaultMetrics({ register });
  const server = createServer(({ url }, response) => {
    if (url === '/metrics') {
      response.setHeader('content-type', register.contentType);
      register.metrics().then(
        (text) => response.end(text),
        () => response.destroy(),
      );
    } else if (url === '/healthz' || url === '/readyz') {
      const problem = url === '/readyz' ? whyNotReady() : null;
      response.writeHead(problem ? 503 : 200).end(problem);
    } else {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new SetupError(
      `CREWLINE_METRICS_PORT cannot be used (${errorMessage(error)}). Give each process its own.`,
    );
  });
}
