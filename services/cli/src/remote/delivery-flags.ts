import { GatewayError } from '@crewline/client';
import { SetupError, type DeliverRequest, type Job } from '@crewline/contracts';
import { forgeOf, removeGrant, saveGrant, type Remote } from '@crewline/remotes';
import type { Settings } from '@crewline/settings';
import type { Command } from 'commander';
import { existsSync } from 'node:fs';
import { join } from 'node:path';

export interface DeliveryFlags {
  push?: boolean;
  pr?: boolean;
  branch?: string;
}

export function withDeliveryFlags(command: Command): Command {
  return command
    .option('--push', "push the result to a new branch of the project's repository")
    .option('--pr', 'push it, and open a pull request: a draft, unless it is verified')
    .option('--branch <name>', 'the branch to push to');
}

export function deliveryFrom({ push, pr, branch }: DeliveryFlags): DeliverRequest | undefined {
  return push || pr || branch !== undefined ? { type: pr ? 'pull_request' : 'branch', branch } : undefined;
}

/** A gateway that has another data folder delivers with its operator's credentials. */
function sharesDataFolder({ CREWLINE_URL: url, CREWLINE_DATA_DIR: folder }: Settings): boolean {
  return !url || existsSync(join(folder, 'store-id'));
}

/** Posts a job that may push as this user, to this one repository. */
export async function postWithGrant(
  settings: Settings,
  deliver: DeliverRequest | undefined,
  url: string | undefined,
  post: (deliver: DeliverRequest | undefined) => Promise<Job>,
): Promise<Job> {
  if (!deliver || !url || !sharesDataFolder(settings)) return post(deliver);
  const grant = await saveGrant(settings.CREWLINE_DATA_DIR, url);
  return post({ ...deliver, grant }).catch(async (error: unknown) => {
    if (error instanceof GatewayError) await removeGrant(settings.CREWLINE_DATA_DIR, grant);
    throw error;
  });
}

/** Fails before a job is paid for, where its delivery would. */
export async function checkDelivery(
  settings: Settings,
  { type, branch }: DeliverRequest,
  remote: Remote,
  defaultBranch: string | null,
) {
  if (branch === defaultBranch)
    throw new SetupError(
      `${branch} is the default branch, which Crewline never pushes to. Name another with --branch.`,
    );
  if (type === 'pull_request' && !settings.CREWLINE_URL) await (await forgeOf(remote)).ownUser();
}
