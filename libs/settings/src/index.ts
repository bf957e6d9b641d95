export { configJsonSchema } from './config-schema.ts';
export { VARIABLE_REFERENCE } from './config-variables.ts';
export * from './data-folder.ts';
export { definitionsOf, type Definitions } from './definitions.ts';
export { userFilePath, type Environment } from './env-file.ts';
export {
  ALREADY_READ,
  readEnvironment,
  readSources,
  THE_ENVIRONMENT,
  WITH_CONFIG,
  type Sources,
} from './environment.ts';
export { gitHostFor, isOnHost, type GitHostConfig } from './git-hosts.ts';
export * from './key-proof.ts';
export { mcpServersSchema, type McpServerConfig } from './mcp-servers.ts';
export * from './model-settings.ts';
export * from './mounted-folders.ts';
export * from './secrets.ts';
export { loadSettings, type Settings } from './settings.ts';
export { readTextFile } from './text-file.ts';
export { isLoopback } from './values.ts';
export { isSetting } from './variables.ts';
export { FROM_FILES } from './file-stamp.ts';
export { endpointsOf, liveSettings } from './live-settings.ts';
