import { withExistingCode, type Agent } from '@crewline/agent';
import { serviceOf } from '@crewline/contracts';
import { definitionOf, runOf, serviceFor } from '@crewline/pipeline';
import {
  connectRedis,
  hostWorker,
  JobStore,
  runService,
  type Redis,
  type StepHandler,
} from '@crewline/runtime';
import { modelFor, type Settings } from '@crewline/settings';
import { MeteredModel } from './metered-model.ts';
import { stopRun } from './remedies.ts';
import { takeTurn } from './take-turn.ts';

/** Runs an agent as a service: its process takes turns from the queue of its name, and those of the `others` on that queue. */
export function serveAgent(agent: Agent, ...others: Agent[]): Promise<void> {
  const service = serviceOf(agent.name);
  return runService(service, async (settings, logger) => {
    const redis = await connectRedis(settings.REDIS_URL, true, logger);
    const handle = turnHandler(agent, others, settings, redis);
    return hostWorker({
      queue: service,
      redis,
      concurrency: settings.CREWLINE_CONCURRENCY,
      logger,
      handle,
    });
  });
}

function turnHandler(agent: Agent, others: Agent[], settings: Settings, redis: Redis): StepHandler {
  const limits = {
    requests: settings.CREWLINE_RATE_LIMIT_RPM,
    tokens: settings.CREWLINE_RATE_LIMIT_TPM,
    windowMs: settings.CREWLINE_RATE_LIMIT_WINDOW_SECONDS * 1000,
  };
  const store = new JobStore(redis);
  // A key that is written wrongly stops the service here, with its name.
  for (const name of [agent.name, ...Object.keys(settings.config.agents)]) modelFor(settings, name);

  return async (context) => {
    const run = runOf(context.state, context.step.lane);
    const { agent: name } = run;
    const choice = modelFor(settings, name, definitionOf(context.state, name)?.model, serviceFor(run));
    if (!choice.ok) {
      const message = `${choice.problem} Then restart the agents and resume.`;
      return { event: stopRun({ code: 'model_not_configured', message }) };
    }
    const { prices } = settings.config;
    const price = Object.hasOwn(prices, choice.endpoint.model) ? prices[choice.endpoint.model] : undefined;
    const chosen = others.find((other) => other.name === name) ?? agent;
    const hasCode = context.state.kind === 'build' && context.state.project.base !== null;
    return takeTurn(
      hasCode ? withExistingCode(chosen) : chosen,
      new MeteredModel(redis, choice, limits, price),
      store,
      context,
    );
  };
}
