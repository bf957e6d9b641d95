// The git hosts that the operator lets jobs reach, with the credentials for each.
import { budgetSchema, forgeKinds } from '@crewline/contracts';
import * as z from 'zod';
import { allowedKeysSchema, isKeyAllowed } from './allowed-keys.ts';

const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable, not the secret itself');
const webUrl = z
  .url({ protocol: /^https?$/, error: 'must be an http or https URL' })
  .refine((url) => !/[@?#]/.test(url), 'must hold no user name, password or query');

export const gitHostSchema = z.strictObject({
  url: webUrl.describe('A host, or an owner or a repository on it. Repositories at or below it are allowed'),
  forge: z
    .enum(forgeKinds)
    .optional()
    .describe('Needed for pull requests, unless the host is a public forge'),
  forgeUrl: webUrl.optional().describe("The forge's web root, if that is not the host's"),
  tokenEnv: variableName.optional().describe('The variable that holds its token'),
  user: z.string().min(1).optional().describe('The user name that git sends with the token'),
  keys: allowedKeysSchema,
  webhook: z
    .strictObject({
      secretEnv: variableName,
      label: z.string().min(1).default('crewline').describe('On an issue, it starts a job'),
      key: z.string().default('admin').describe("The access key, by name, that owns an issue's job"),
      pipeline: z.string().optional(),
      maxRounds: z.int().min(0).max(100).default(5).describe('Follow-ups on one pull request'),
      budget: budgetSchema.optional().describe('For all the jobs of one pull request together'),
    })
    .optional(),
});
export type GitHostConfig = z.infer<typeof gitHostSchema>;

export function gitSecretNames(hosts: Record<string, GitHostConfig>): string[] {
  return Object.values(hosts).flatMap(({ tokenEnv, webhook }) =>
    [tokenEnv ?? [], webhook?.secretEnv ?? []].flat(),
  );
}

/** Forges take a path in any case, and with or without `.git`. */
const placeOf = ({ origin, pathname }: URL) =>
  `${origin}${pathname.replace(/(\.git)?\/*$/, '')}/`.toLowerCase();

/** Whether the URL lies at or below the host's. A server might read an encoded dot or slash as a way out. */
export function isOnHost({ url: allowed }: GitHostConfig, url: string): boolean {
  if (
    !/^https?:\/\/[^@?#;\\\s]+$/i.test(url) ||
    /%(2e|2f|5c|25)|\/\.\.?(\/|$)/i.test(url) ||
    !URL.canParse(url)
  )
    return false;
  return placeOf(new URL(url)).startsWith(placeOf(new URL(allowed)));
}

/** The narrowest entry that allows this key to reach the URL. */
export function gitHostFor(
  hosts: Record<string, GitHostConfig>,
  key: string,
  url: string,
): GitHostConfig | undefined {
  return Object.values(hosts)
    .filter((host) => isOnHost(host, url) && isKeyAllowed(host.keys, key))
    .sort((a, b) => b.url.length - a.url.length)[0];
}
