import { withExistingCode, type Agent } from '@crewline/agent';
import { serviceOf } from '@crewline/contracts';
import { definitionOf, runOf, serviceFor, type StepOutcome } from '@crewline/pipeline';
import {
  connectRedis,
  hostWorker,
  JobStore,
  runService,
  type Redis,
  type StepContext,
  type StepHandler,
} from '@crewline/runtime';
import { endpointsOf, liveSettings, modelFor, type Settings } from '@crewline/settings';
import { withFallback } from './fallback.ts';
import { MeteredModel } from './metered-model.ts';
import { stopEvent } from './remedies.ts';
import { takeTurn } from './take-turn.ts';

/** Runs an agent as a service: its process takes turns from the queue of its name, and those of the `others` on that queue. */
export function serveAgent(agent: Agent, ...others: Agent[]): Promise<void> {
  const service = serviceOf(agent.name);
  return runService(service, async (settings, logger) => {
    const redis = await connectRedis(settings.REDIS_URL, true, logger);
    const handle = turnHandler(agent, others, settings, redis);
    // The tester works beside the coders, and must not make one of them wait.
    const share = others.length > 0 && !settings.environment.CREWLINE_CONCURRENCY ? 2 : 1;
    return hostWorker({
      queue: service,
      redis,
      concurrency: share * settings.CREWLINE_CONCURRENCY,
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
  endpointsOf(settings);
  const latest = liveSettings(settings);

  const handle = async (context: StepContext, current: Settings): Promise<StepOutcome> => {
    const { state, step } = context;
    const run = runOf(state, step.lane);
    const choice = modelFor(current, run.agent, definitionOf(state, run.agent)?.model, serviceFor(run));
    if (!choice.ok)
      return {
        event: stopEvent({ code: 'model_not_configured', message: `${choice.problem} Then resume.` }),
      };
    const chosen = others.find((other) => other.name === run.agent) ?? agent;
    const hasCode = state.kind === 'build' && state.project.base !== null;
    const turn = (model: MeteredModel) =>
      takeTurn(hasCode ? withExistingCode(chosen) : chosen, model, store, context);
    const model = new MeteredModel(redis, choice, limits);
    if (!choice.fallback) return turn(model);
    return withFallback(model, new MeteredModel(redis, choice.fallback, limits), run, turn);
  };

  return async (context) => {
    const { settings: current, problem } = latest();
    const outcome = await handle(context, current);
    if (problem && outcome.event.type === 'paused')
      outcome.event.reason.message += ` The latest change to the settings was not taken: ${problem}`;
    return outcome;
  };
}
