import {
  builderNames,
  modelVariables,
  serviceOf,
  SetupError,
  TESTER_AGENT,
  type ModelEndpoint,
  type ModelPrice,
} from '@crewline/contracts';
import type { EndpointConfig } from './config-schema.ts';
import type { Settings } from './settings.ts';
import { OPENAI_URL, secret } from './values.ts';

export interface ModelSettings {
  endpoint: ModelEndpoint;
  contextTokens: number | undefined;
  maxTurns: number | undefined;
  /** How often a call is sent again during an outage before the job pauses. */
  retries: number;
  price: ModelPrice | undefined;
}

export type ModelChoice =
  | ({ ok: true; fallback?: ModelSettings } & ModelSettings)
  | { ok: false; problem: string };

export const NO_MODEL =
  'No model is configured. In .env or ~/.config/crewline/.env set OPENAI_MODEL with OPENAI_API_KEY (a provider) or OPENAI_BASE_URL ' +
  '(a local server); or add --local to run an open model; or try the demo, which needs none.';

/**
 * The more specific wins: a definition's model, an agent's variable, its entry in the file, the general
 * variable, the file's defaults. An agent with no endpoint of its own starts from its service's entry.
 */
export function modelFor(
  settings: Settings,
  agent: string,
  definedModel?: string | null,
  service = serviceOf(agent),
): ModelChoice {
  const { defaults, agents } = settings.config;
  const variableOf = (name: string) => settings.environment[modelVariables.get(name) ?? ''];
  const isTester = agent === TESTER_AGENT && service === 'coder';
  const own = { ...(agents[agent]?.baseUrl ? {} : agents[service]), ...agents[agent] };
  const merged = { ...defaults, ...own };
  const model =
    (isTester ? variableOf(agent) : undefined) ??
    definedModel ??
    variableOf(service) ??
    own.model ??
    settings.OPENAI_MODEL ??
    defaults.model;
  const generalUrl = settings.OPENAI_BASE_URL ?? defaults.baseUrl;
  const baseUrl = own.baseUrl ?? generalUrl;

  // The general key never goes to an endpoint that only one agent uses.
  const isGeneral = (baseUrl ?? OPENAI_URL) === (generalUrl ?? OPENAI_URL);
  const keyName = own.apiKeyEnv ?? (isGeneral ? defaults.apiKeyEnv : undefined);
  const apiKey = keyName ? keyFrom(settings, keyName) : isGeneral ? settings.OPENAI_API_KEY : undefined;

  if (keyName && !apiKey) return missingKey(keyName, agent);
  if (!baseUrl && !apiKey) return { ok: false, problem: NO_MODEL };
  if (!model) return { ok: false, problem: 'OPENAI_MODEL is not set. Put the name of a model in .env.' };

  const toolCalls = own.toolCalls ?? settings.CREWLINE_TOOL_CALLS ?? defaults.toolCalls;
  const contextTokens = own.contextTokens ?? settings.CREWLINE_CONTEXT_TOKENS ?? defaults.contextTokens;
  const first = { ...merged, toolCalls, contextTokens, model, baseUrl: baseUrl ?? OPENAI_URL, apiKey };
  const choice = { ok: true as const, ...modelSettings(settings, first) };

  const general = settings.CREWLINE_FALLBACK_MODEL
    ? { model: settings.CREWLINE_FALLBACK_MODEL }
    : defaults.fallback;
  const second: EndpointConfig | undefined = own.fallback ?? general;
  if (!second?.model) return choice;
  // With no address of its own, an agent's fallback is at that agent's endpoint, and the general one at the general endpoint.
  const inherited = own.fallback || isGeneral ? first : generalEndpoint(settings, generalUrl);
  const isSameEndpoint = (second.baseUrl ?? inherited.baseUrl) === inherited.baseUrl;
  const secondKey = second.apiKeyEnv
    ? keyFrom(settings, second.apiKeyEnv)
    : isSameEndpoint
      ? inherited.apiKey
      : undefined;
  if (second.apiKeyEnv && !secondKey) return missingKey(second.apiKeyEnv, `the fallback of ${agent}`);
  const { maxTurns, retries } = merged;
  const shared = {
    maxTurns,
    retries,
    baseUrl: inherited.baseUrl,
    api: isSameEndpoint ? inherited.api : undefined,
  };
  return {
    ...choice,
    fallback: modelSettings(settings, { ...shared, ...second, model: second.model, apiKey: secondKey }),
  };
}

function generalEndpoint(settings: Settings, baseUrl = OPENAI_URL) {
  const { api, apiKeyEnv = 'OPENAI_API_KEY' } = settings.config.defaults;
  return { baseUrl, api, apiKey: keyFrom(settings, apiKeyEnv) };
}

function missingKey(name: string, owner: string): ModelChoice {
  // A name with small letters may be a key that was pasted in its place.
  const shown = /[a-z]/.test(name) ? '' : ` (${name})`;
  return {
    ok: false,
    problem: `The variable that apiKeyEnv names for ${owner}${shown} is not set. Set it in .env.`,
  };
}

function modelSettings(
  settings: Settings,
  given: EndpointConfig & { model: string; baseUrl: string; apiKey?: string; maxTurns?: number },
): ModelSettings {
  const {
    baseUrl,
    apiKey = '',
    model,
    api,
    toolCalls,
    temperature,
    reasoningEffort,
    maxOutputTokens,
  } = given;
  const silence = settings.CREWLINE_MODEL_TIMEOUT_SECONDS;
  const timeouts = {
    firstTokenMs: 1000 * (given.firstTokenSeconds ?? silence ?? 600),
    gapMs: 1000 * (given.gapSeconds ?? silence ?? 300),
    totalMs: 1000 * (given.totalSeconds ?? Math.max(3_600, 2 * (silence ?? 0))),
  };
  const { prices } = settings.config;
  return {
    endpoint: {
      baseUrl,
      apiKey,
      model,
      api,
      toolCalls,
      temperature,
      reasoningEffort,
      maxOutputTokens,
      timeouts,
    },
    contextTokens: given.contextTokens,
    maxTurns: given.maxTurns,
    retries: given.retries ?? 7,
    price: Object.hasOwn(prices, model) ? prices[model] : undefined,
  };
}

function keyFrom({ environment }: Settings, name: string): string | undefined {
  const parsed = secret.optional().safeParse(environment[name]);
  if (!parsed.success) throw new SetupError(`${name} ${parsed.error.issues[0]?.message}.`);
  return parsed.data;
}

/** The models of the agents that build. */
export function builderModels(settings: Settings): ModelChoice[] {
  const tester = modelFor(settings, TESTER_AGENT, settings.config.agents[TESTER_AGENT]?.model, 'coder');
  return [...builderNames.map((agent) => modelFor(settings, agent)), tester];
}

/** Why some agent of a job has no model, or null if all have one. */
export function modelProblem(settings: Settings): string | null {
  return builderModels(settings).find((choice) => !choice.ok)?.problem ?? null;
}
