import { connectRedis, hostWorker, Pairing, runService, withStorageGuard } from '@crewline/runtime';
import { modelKeyNames, mountedPath, secureDataFolder } from '@crewline/settings';
import { McpServers } from '@crewline/tools';
import { BucketStore, openStore } from '@crewline/workspace';
import { setTimeout as sleep } from 'node:timers/promises';
import { handleStep } from './handle-step.ts';
import { machineHeadroom } from './headroom.ts';
import { openSandbox } from './open-sandbox.ts';
import type { Services } from './step-input.ts';

await runService('tool-executor', async (settings, logger, readiness) => {
  for (const name of modelKeyNames(settings)) {
    delete process.env[name];
    delete settings.environment[name];
  }
  secureDataFolder(settings.CREWLINE_DATA_DIR);
  const files = await openStore(settings);
  const redis = await connectRedis(settings.REDIS_URL, true, logger);
  const pairing = await new Pairing(redis, files).start(logger, readiness);
  const disk = files instanceof BucketStore ? await files.diskId() : undefined;
  const sandbox = openSandbox(settings);
  if (!sandbox.isolated)
    logger.warn('CREWLINE_SANDBOX is none: commands run with all the rights of this process');
  // Probing now spares the first command the wait.
  void sandbox.problem().then((problem) => problem && logger.warn(problem));

  const mcp = new McpServers(settings.config.mcpServers, settings.environment, (line) => logger.warn(line));
  const services: Services = {
    files,
    disk,
    jobs: pairing.jobs,
    redis,
    sandbox,
    policy: settings.config.policy,
    cacheBytes: settings.CREWLINE_CACHE_MB * 1024 ** 2,
    mutantSeconds: settings.CREWLINE_MUTANT_SECONDS,
    mcp,
    settings,
    mountedPath: (owner, name) => mountedPath(settings, owner, name),
  };
  const stopWorker = await hostWorker({
    queue: 'tool-executor',
    redis,
    concurrency: settings.CREWLINE_CONCURRENCY,
    headroom: machineHeadroom(!settings.environment.CREWLINE_CONCURRENCY),
    logger,
    handle: withStorageGuard(pairing, (context) => handleStep(services, context)),
    // A bucket that does not answer is its own reason to wait, and must not hold up the heartbeat.
    canWork: async () => !(await Promise.race([pairing.checkFiles().catch(() => null), sleep(1_000)])),
    disk,
  });
  return async (hurry) => {
    await stopWorker(hurry);
    await Promise.all([sandbox.close(), mcp.close()]);
  };
});
