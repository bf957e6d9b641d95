import { errorCode, errorMessage, SetupError } from '@crewline/contracts';
import {
  connectRedis,
  DeltaFeed,
  hostWorker,
  LiveLog,
  Pairing,
  runService,
  StepQueues,
} from '@crewline/runtime';
import { definitionsOf, ensureAccessKey, secureDataFolder } from '@crewline/settings';
import { openStore } from '@crewline/workspace';
import { once, setMaxListeners } from 'node:events';
import { createServer } from 'node:http';
import { createApp } from './app.ts';
import { Jobs } from './jobs.ts';
import { conversationResource, jobResource } from './resource.ts';
import { webhookSender } from './webhooks.ts';

await runService('gateway', async (settings, logger, readiness) => {
  const { CREWLINE_HOST: host, CREWLINE_PORT: port, CREWLINE_DATA_DIR: dataFolder } = settings;
  // With keys of its own, a gateway can do with a folder that it may only read.
  secureDataFolder(dataFolder);
  const generatedKey = settings.CREWLINE_ACCESS_KEYS.length === 0 ? ensureAccessKey(dataFolder) : null;
  const files = await openStore(settings);
  const redis = await connectRedis(settings.REDIS_URL, false, logger);
  const pairing = await new Pairing(redis, files).start(logger, readiness);
  const queues = new StepQueues(redis);
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const gateway = {
    settings,
    redis,
    queues,
    pairing,
    definitions: definitionsOf(settings),
    jobs: new Jobs(jobResource, queues, pairing),
    conversations: new Jobs(conversationResource, queues, pairing),
    live: await LiveLog.open(redis),
    deltas: await DeltaFeed.open(redis),
    files,
    stopping: stopping.signal,
  };

  const server = createServer(createApp(gateway, generatedKey, logger)).listen(port, host);
  await once(server, 'listening').catch((error: unknown) => {
    throw new SetupError(
      errorCode(error) === 'EADDRINUSE'
        ? `Port ${port} is taken. If that is the gateway you want, set CREWLINE_URL; else set CREWLINE_PORT to a free port.`
        : `The gateway cannot listen (${errorMessage(error)}). Fix CREWLINE_HOST or CREWLINE_PORT.`,
    );
  });
  logger.info({ address: server.address() }, 'listening');
  const stopWebhooks = await hostWorker({
    queue: 'gateway',
    redis: await connectRedis(settings.REDIS_URL, true, logger),
    concurrency: 32,
    logger,
    handle: webhookSender(settings, logger),
  });

  return async (hurry) => {
    stopping.abort();
    hurry.addEventListener('abort', () => server.closeAllConnections());
    // A connection becomes idle only when its last answer has gone out.
    setInterval(() => server.closeIdleConnections(), 50);
    await Promise.all([once(server.close(), 'close'), stopWebhooks(hurry)]);
  };
});
