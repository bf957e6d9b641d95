import type { Config, EndpointConfig } from './config-schema.ts';
import { gitSecretNames } from './git-hosts.ts';

/** `${NAME}`, `${env:NAME}` or `${NAME:-default}`, in the entry of an MCP server. */
export const VARIABLE_REFERENCE = /\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

export function endpointsIn({ defaults, agents }: Config): EndpointConfig[] {
  return [defaults, ...Object.values(agents)].flatMap((entry) => [entry, entry.fallback ?? {}]);
}

export function keyNamesIn(config: Config): string[] {
  return endpointsIn(config).flatMap(({ apiKeyEnv }) => apiKeyEnv ?? []);
}

/** Every variable that crewline.yaml refers to. */
export function variablesNamedBy(config: Config): string[] {
  const references = JSON.stringify(config.mcpServers).matchAll(VARIABLE_REFERENCE);
  return [
    ...keyNamesIn(config),
    ...gitSecretNames(config.gitHosts),
    ...[...references].map(([, name = '']) => name),
  ];
}
