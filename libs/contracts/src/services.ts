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

/** It writes tests beside the coders, on their queue. A user's own agent of this name is another, in the assistant service. */
export const TESTER_AGENT = 'tester';

/** Each has a variable that names its model. */
export const modelVariables = new Map(
  [...agentNames, TESTER_AGENT].map((agent) => [agent, `CREWLINE_MODEL_${agent.toUpperCase()}`]),
);

export function serviceOf(agent: string): AgentName {
  if (agent === SETUP_AGENT) return 'coder';
  return builderNames.find((name) => name === agent) ?? 'assistant';
}

export function isBuilder(agent: string): boolean {
  return serviceOf(agent) !== 'assistant';
}
