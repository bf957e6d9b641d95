// The repository that a job begins from and delivers to, and the issue that it is for.
import { isGitUrl, repositorySchema, SetupError } from '@crewline/contracts';
import { parseIssueUrl } from '@crewline/forges';
import { forgeOf, issueAsIdea, usersReach, withoutLogin } from '@crewline/remotes';
import type { Settings } from '@crewline/settings';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { git, repositoryOf } from '../project-folder.ts';

export interface Origin {
  /** As the user gave it, perhaps with a password. */
  url: string;
  ref: string | undefined;
}

export function parseOrigin(from: string): Origin {
  const [, url = from, ref] = /^(.*)#([^#@]*)$/.exec(from) ?? [];
  return { url, ref: ref || undefined };
}

/** A folder's remote, and the branch there that the folder is on. Without one, the default branch. */
export async function originOf(folder: string): Promise<Origin> {
  const repository = await repositoryOf(folder);
  if (repository?.prefix !== '')
    throw new SetupError(
      `To deliver, --from needs a git URL or the top of a repository, and ${folder} is neither.`,
    );
  const ask = async (...args: string[]) => (await git(folder, args)).stdout;
  const branch = await ask('branch', '--show-current');
  const name = (await ask('config', `branch.${branch}.remote`)).replace(/^\.$/, '');
  const url = await ask('remote', 'get-url', '--', name || 'origin');
  if (!url) throw new SetupError(`${folder} has no remote to push to. Add one as origin, or use apply.`);
  const ref = name && (await ask('config', `branch.${branch}.merge`)).replace(/^refs\/heads\//, '');
  return { url: isGitUrl(url) ? url : pathToFileURL(resolve(folder, url)).href, ref: ref || undefined };
}

/** A job that does not deliver still notes where it could, for a later retry or follow-up. */
export async function originIfAny(folder: string): Promise<Origin | undefined> {
  const origin = await originOf(folder).catch(() => undefined);
  const isUsable = origin && repositorySchema.safeParse({ ...origin, url: withoutLogin(origin.url) }).success;
  return isUsable ? origin : undefined;
}

export function reachFrom(settings: Settings, url: string) {
  const reach = usersReach(settings, url, process.stdin.isTTY);
  const remote = reach(url);
  if (!remote) throw new SetupError(`${withoutLogin(url)} is not a URL that git can fetch.`);
  return { reach, remote };
}

export async function readIssue(settings: Settings, url: string) {
  const address = parseIssueUrl(withoutLogin(url));
  if (!address)
    throw new SetupError("--issue takes an issue's address, as in https://github.com/owner/name/issues/12.");
  const login = /^https?:\/\/[^/]*@/i.exec(url)?.[0];
  const repositoryUrl = `${address.repositoryUrl}.git`.replace(/^https?:\/\//i, (scheme) => login ?? scheme);
  const forge = await forgeOf(reachFrom(settings, repositoryUrl).remote);
  return { idea: issueAsIdea(await forge.readIssue(address.number)), repositoryUrl, number: address.number };
}
