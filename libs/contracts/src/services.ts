/** The agents that have a service of their own. */
export const builderNames = ['clarifier', 'prd', 'planner', 'coder'] as const;
/** The services that call a model. `assistant` runs every agent that is not a builder. */
export const agentNames = [...builderNames, 'assistant'] as const;
/** A queue has its service's name. The gateway has one too, for webhooks. */
export const serviceNames = ['gateway', ...agentNames, 'tool-executor'] as const;

export type AgentName = (typeof agentNames)[number];
export type ServiceName = (typeof serviceNames)[number];

/** It looks for the commands of a project whose suite does not start, on the coders' queue and model. No user's agent can have this name. */
export const SETUP_AGENT = 'coder/setup';

export function serviceOf(agent: string): AgentName {
  if (agent === SETUP_AGENT) return 'coder';
  return builderNames.find((name) => name === agent) ?? 'assistant';
}

export function isBuilder(agent: string): boolean {
  return serviceOf(agent) !== 'assistant';
}
