// Refuses at once what the executor would not be allowed to reach.
import type { DeliverRequest } from '@crewline/contracts';
import type { Brief } from '@crewline/pipeline';
import { grantedUrl, operatorsReach } from '@crewline/remotes';
import { badField } from './problem.ts';
import type { Poster } from './route.ts';

export const OUT_OF_REACH =
  'is on no host that this key may use. The operator lists those under gitHosts in crewline.yaml';

export async function requireReach({ gateway: { settings }, caller }: Poster, url: string, grant?: string) {
  if (await grantedUrl(settings.CREWLINE_DATA_DIR, grant, url)) return;
  if (/^file:/i.test(url))
    throw badField(
      'repository.url',
      "is on a disk, and a gateway reads none. Use the CLI beside the gateway's data folder",
    );
  if (!operatorsReach(settings, caller.name)(url)) throw badField('repository.url', OUT_OF_REACH);
}

export async function checkDelivery(
  poster: Poster,
  deliver: DeliverRequest | null,
  repository: Brief['repository'],
) {
  if (!deliver) return null;
  if (!repository)
    throw badField(
      'deliver',
      'needs a job that began from a git URL, or from the top of a repository with a remote. Take this change with `crewline apply`',
    );
  if (deliver.type === 'pull_request' && /^file:/i.test(repository.url))
    throw badField('deliver.type', 'needs a repository on a forge; a file: URL can only get a branch');
  await requireReach(poster, repository.url, deliver.grant);
  return deliver;
}
