import { modelVariables, toolCallForms, webhookSecretSchema } from '@crewline/contracts';
import { resolve } from 'node:path';
import * as z from 'zod';
import { baseUrl, httpUrl, redisUrl, seconds, secret, wholeNumber } from './values.ts';

export const DATA_FOLDER = '.crewline';

const list = (text: string) => text.split(',').flatMap((item) => item.trim() || []);

const accessKeys = z
  .string()
  .transform(list)
  .refine(
    (pairs) => pairs.length > 0 && pairs.every((pair) => /^[\w.@-]+\s*:\s*[\x21-\x7e]+$/.test(pair)),
    'must be name:key pairs, separated by commas',
  )
  .transform((pairs) =>
    pairs.map((pair) => ({
      name: pair.slice(0, pair.indexOf(':')).trim(),
      key: pair.slice(pair.indexOf(':') + 1).trim(),
    })),
  )
  .refine(
    (pairs) => new Set(pairs.map(({ key }) => key)).size === pairs.length,
    'gives one key to two names',
  );

const drivers = ['auto', 'bubblewrap', 'sandbox-runtime', 'none'] as const;
const logLevels = ['debug', 'info', 'warn', 'error'] as const;

/** docs/settings.md says what each means. */
export const variablesSchema = z.object({
  OPENAI_API_KEY: secret.optional(),
  OPENAI_BASE_URL: baseUrl.optional(),
  OPENAI_MODEL: z.string().optional(),
  CREWLINE_TOOL_CALLS: z.enum(toolCallForms, 'must be native, text or plain').optional(),
  CREWLINE_FALLBACK_MODEL: z.string().optional(),
  CREWLINE_PIPELINE: z.string().default('default'),
  CREWLINE_LOCAL_MODEL: z.string().optional(),
  CREWLINE_RATE_LIMIT_RPM: wholeNumber(1).optional(),
  CREWLINE_RATE_LIMIT_TPM: wholeNumber(1).optional(),
  CREWLINE_RATE_LIMIT_WINDOW_SECONDS: seconds.default(60),
  CREWLINE_BUDGET_TOKENS: wholeNumber(1).default(2_000_000),
  CREWLINE_MODEL_TIMEOUT_SECONDS: seconds.optional(),
  CREWLINE_CONTEXT_TOKENS: wholeNumber(1_000).optional(),
  CREWLINE_REDIS_URL: redisUrl.optional(),
  REDIS_URL: redisUrl.optional(),
  CREWLINE_DATA_DIR: z
    .string()
    .default(DATA_FOLDER)
    .transform((path) => resolve(path)),
  CREWLINE_STORE_URL: z
    .string()
    .regex(
      /^s3:\/\/[\w.-]{3,255}(\/(?!\.\.?(\/|$))[\w.=@+-]+)*\/?$/,
      'must be s3://BUCKET or s3://BUCKET/PREFIX',
    )
    .optional(),
  CREWLINE_HOST: z.string().default('127.0.0.1'),
  CREWLINE_PORT: wholeNumber(0, 65_535).default(4600),
  CREWLINE_METRICS_PORT: wholeNumber(1, 65_535).optional(),
  CREWLINE_ACCESS_KEYS: accessKeys.default([]),
  CREWLINE_MAX_OPEN_JOBS: wholeNumber(1).default(20_000),
  CREWLINE_MAX_REQUESTS_PER_MINUTE: wholeNumber(1).default(60_000),
  CREWLINE_WEBHOOK_SECRET: webhookSecretSchema.optional(),
  CREWLINE_WEBHOOK_ALLOW_PRIVATE: z.stringbool({ error: 'must be true or false' }).default(false),
  CREWLINE_URL: httpUrl.optional(),
  CREWLINE_ACCESS_KEY: secret.optional(),
  CREWLINE_CONCURRENCY: wholeNumber(1, 10_000).default(8),
  CREWLINE_SANDBOX: z.enum(drivers, `must be one of ${drivers.join(', ')}`).default('auto'),
  CREWLINE_SANDBOX_NETWORK: z
    .string()
    .default('registries')
    .transform((text) => (text === 'registries' || text === 'none' ? text : list(text))),
  CREWLINE_CACHE_MB: wholeNumber(0).default(5_000),
  CREWLINE_MUTANT_SECONDS: wholeNumber(0, 3_600).default(20),
  CREWLINE_LOG_LEVEL: z.enum(logLevels, `must be one of ${logLevels.join(', ')}`).default('info'),
});

export const agentModelNames = [...modelVariables.values()];

/** Without REDIS_URL, since names near that one belong to other programs. */
export const settingNames = [
  ...Object.keys(variablesSchema.shape).filter((name) => name !== 'REDIS_URL'),
  ...agentModelNames,
  'CREWLINE_CONFIG',
  'CREWLINE_ENV_FILE',
];

export const isSetting = (name: string) => name === 'REDIS_URL' || settingNames.includes(name);
