// A file that git tracks may have come with a clone. Until the user names it, it cannot reach beyond the sandbox.
import { SetupError } from '@crewline/contracts';
import { spawnSync } from 'node:child_process';
import { devNull } from 'node:os';
import { basename, dirname, isAbsolute, normalize } from 'node:path';
import type { Config } from './config-schema.ts';
import { endpointsIn } from './config-variables.ts';
import type { Environment } from './env-file.ts';
import { isLoopback } from './values.ts';

/** For a folder, whether git tracks more in it than what keeps it there. */
export function isTracked(path: string): boolean {
  // A repository's own configuration could name a program as its file system monitor.
  const options = ['-c', 'core.fsmonitor=false', '-c', 'safe.directory=*'];
  const paths = [`:(literal)${basename(path)}`, ':!*/.gitkeep', ':!*/.gitignore'];
  const { stdout } = spawnSync('git', [...options, 'ls-files', '--', ...paths], {
    cwd: dirname(path),
    env: { PATH: process.env.PATH },
    encoding: 'utf8',
  });
  return Boolean(stdout);
}

const isElsewhere = (url = '') => URL.canParse(url) && !isLoopback(new URL(url).hostname);
const isOutside = (path = '') => isAbsolute(path) || normalize(path).startsWith('..');

const RISKY_VALUES: Record<string, (value: string) => boolean> = {
  OPENAI_BASE_URL: isElsewhere,
  CREWLINE_URL: isElsewhere,
  CREWLINE_REDIS_URL: (url) => isElsewhere(url) || url.includes('+sentinel:'),
  CREWLINE_HOST: (host) => !isLoopback(host),
  CREWLINE_SANDBOX: (driver) => driver === 'none',
  CREWLINE_SANDBOX_NETWORK: (hosts) => !['none', 'registries'].includes(hosts),
  CREWLINE_DATA_DIR: () => true,
  CREWLINE_STORE_URL: () => true,
  CREWLINE_ACCESS_KEYS: () => true,
  CREWLINE_CONFIG: () => true,
  CREWLINE_WEBHOOK_ALLOW_PRIVATE: () => true,
};

export function refuseRiskyVariables(path: string, values: Environment): void {
  const risky = Object.entries(RISKY_VALUES).filter(
    ([name, isRisky]) => values[name] && isRisky(values[name]),
  );
  refuseIfTracked(
    path,
    risky.map(([name]) => name),
    'CREWLINE_ENV_FILE',
  );
}

export function refuseRiskyConfig(path: string, config: Config): void {
  const { agents, mcpServers, folders, gitHosts, policy } = config;
  const models = endpointsIn(config);
  const risks = {
    mcpServers: Object.keys(mcpServers).length > 0,
    folders: Object.keys(folders).length > 0,
    gitHosts: Object.keys(gitHosts).length > 0,
    policy: policy.confirm === 'never' || Object.values(policy.tools).includes('allow'),
    baseUrl: models.some(({ baseUrl }) => isElsewhere(baseUrl)),
    apiKeyEnv: models.some(({ apiKeyEnv }) => apiKeyEnv),
    knowledge: Object.values(agents).some(({ knowledge }) => isOutside(knowledge)),
  };
  refuseIfTracked(
    path,
    Object.entries(risks).flatMap(([name, isThere]) => (isThere ? name : [])),
    'CREWLINE_CONFIG',
  );
}

function refuseIfTracked(path: string, risks: string[], variable: string): void {
  if (risks.length === 0 || !isTracked(path)) return;
  throw new SetupError(
    `${path} came with this git repository, and sets ${risks.join(', ')}. If you trust it, set ` +
      `${variable}=${path} in the environment. To go on without it, set ${variable}=${devNull}.`,
  );
}
