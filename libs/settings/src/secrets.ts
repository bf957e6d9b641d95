import { unescape } from 'node:querystring';
import { keyNamesIn } from './config-variables.ts';
import { gitSecretNames } from './git-hosts.ts';
import type { Settings } from './settings.ts';

/** The variables that only agents may be given. */
export function modelKeyNames({ config }: Settings): string[] {
  return ['OPENAI_API_KEY', ...keyNamesIn(config)];
}

/** The values that must appear in no log. */
export function secretsOf(settings: Settings): string[] {
  const { environment, REDIS_URL: redis = '' } = settings;
  const names = [
    ...modelKeyNames(settings),
    ...gitSecretNames(settings.config.gitHosts),
    'CREWLINE_ACCESS_KEY',
    'CREWLINE_WEBHOOK_SECRET',
    'AWS_SECRET_ACCESS_KEY',
    'AWS_SESSION_TOKEN',
    'OTEL_EXPORTER_OTLP_HEADERS',
  ];
  const { password = '', searchParams }: Partial<URL> = URL.canParse(redis) ? new URL(redis) : {};
  return [
    ...names.flatMap((name) => environment[name] ?? []),
    ...settings.CREWLINE_ACCESS_KEYS.map(({ key }) => key),
    password,
    unescape(password),
    ...(searchParams?.getAll('sentinelPassword') ?? []),
  ];
}
