import { countRequest, type Logger } from '@crewline/runtime';
import express, { type Express, type Request } from 'express';
import helmet from 'helmet';
import { ADMIN, authenticator, proveKey, type Caller } from './access.ts';
import type { Gateway } from './gateway.ts';
import { describeApi } from './openapi.ts';
import { answerProblems, HttpProblem } from './problem.ts';
import { requireStores } from './require-storage.ts';
import { catalogRoute } from './routes/catalog.ts';
import { changeRoutes } from './routes/changes.ts';
import { conversationRoutes } from './routes/conversations.ts';
import { dashboardFiles } from './routes/dashboard.ts';
import { fileRoutes } from './routes/files.ts';
import { fleetRoutes } from './routes/fleet.ts';
import { forgeRoute } from './routes/forges.ts';
import { issueRoute } from './routes/issue.ts';
import { jobRoutes } from './routes/jobs.ts';
import { messageRoutes } from './routes/messages.ts';
import { metricsRoute } from './routes/metrics.ts';
import { PREVIEW_PATH, previewFiles, previewRoutes } from './routes/preview.ts';
import { pruneRoutes } from './routes/prune.ts';

const routes = [
  ...jobRoutes,
  ...conversationRoutes,
  ...messageRoutes,
  ...fileRoutes,
  ...changeRoutes,
  forgeRoute,
  issueRoute,
  ...previewRoutes,
  ...pruneRoutes,
  ...fleetRoutes,
  catalogRoute,
  metricsRoute,
];
const ANYONE = { name: '', seesAll: false };

export function createApp(gateway: Gateway, generatedKey: string | null, logger: Logger): Express {
  const keys = generatedKey
    ? [{ name: ADMIN.name, key: generatedKey }]
    : gateway.settings.CREWLINE_ACCESS_KEYS;
  const authenticate = authenticator(keys);
  const app = express().set('etag', false);
  // TLS is the business of a proxy in front.
  app.use(
    helmet({
      strictTransportSecurity: false,
      contentSecurityPolicy: { directives: { upgradeInsecureRequests: null } },
    }),
  );
  app.get(PREVIEW_PATH, previewFiles(gateway));
  if (generatedKey) app.get('/healthz', proveKey(generatedKey));

  async function admit(request: Request): Promise<Caller> {
    // A key that was kept in the data folder is lost with it, and then the loss is what the user must hear of.
    if (generatedKey && !request.headers.authorization) await requireStores(gateway.pairing);
    const caller = authenticate(request);
    const most = gateway.settings.CREWLINE_MAX_REQUESTS_PER_MINUTE;
    // A Redis that is full cannot count, but can still be read.
    const { count, secondsLeft } = await countRequest(gateway.redis, caller.name).catch(() => ({
      count: 0,
      secondsLeft: 0,
    }));
    if (count <= most) return caller;
    const headers = { 'retry-after': String(Math.max(1, secondsLeft)) };
    throw new HttpProblem(
      429,
      'too_many_requests',
      `This key is over its limit of ${most} requests a minute.`,
      { headers },
    );
  }

  for (const route of routes) {
    app[route.method](route.path, async (request, response) =>
      route.serve({ gateway, request, response, caller: route.isPublic ? ANYONE : await admit(request) }),
    );
  }
  let description: object | undefined;
  app.get('/openapi.json', (_, response) => response.json((description ??= describeApi(routes))));
  app.use(dashboardFiles());
  app.use(({ method, path }) => {
    throw new HttpProblem(404, 'route_not_found', `There is no route ${method} ${path.slice(0, 200)}.`);
  });
  return app.use(answerProblems(logger));
}
