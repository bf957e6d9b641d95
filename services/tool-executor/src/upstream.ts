// The job's repository on its remote.
import { errorMessage, oneLine } from '@crewline/contracts';
import {
  grantedUrl,
  layOut,
  Mirror,
  operatorsReach,
  RemoteError,
  usersReach,
  type Reach,
} from '@crewline/remotes';
import type { BuildInput } from './step-input.ts';

export type UpstreamInput = BuildInput<'settings'>;

/** It is looked up at every step, so that a host which the operator takes away is out of reach at once. */
export async function reachOf({ state: { brief, owner }, settings }: UpstreamInput) {
  const url = brief.repository?.url ?? '';
  const granted = await grantedUrl(settings.CREWLINE_DATA_DIR, brief.deliver?.grant, url);
  const reach = granted ? usersReach(settings, granted) : operatorsReach(settings, owner);
  const remote = reach(url);
  if (!remote)
    throw new RemoteError(`${url} is not under gitHosts in the executor's crewline.yaml.`, 'refused');
  return { reach, remote };
}

export interface Upstream {
  mirror: Mirror;
  reach: Reach;
}

export async function openUpstream(input: UpstreamInput): Promise<Upstream> {
  const { reach, remote } = await reachOf(input);
  return { reach, mirror: await Mirror.open(remote, input.signal) };
}

/** Stores a fetched commit's files, with those of its submodules, in the job's repository. */
export async function importCommit({ folder }: UpstreamInput, { mirror, reach }: Upstream, commit: string) {
  const checkout = folder.checkout('import');
  await checkout.create(null);
  const { leftOut } = await layOut(mirror, commit, checkout.folder, reach);
  const tree = await checkout.capture({ withIgnored: true });
  await checkout.remove();
  return { tree, leftOut };
}

/** Returns warnings, since a job can do without a history. */
export async function keepHistory(
  { folder }: BuildInput,
  base: string,
  history: () => Promise<Buffer | null>,
): Promise<string[]> {
  try {
    const bytes = await history();
    if (bytes) await folder.history.receive(bytes, base);
    return [];
  } catch (error) {
    return [
      `The project's history cannot be used, so git shows only this job's commits: ${oneLine(errorMessage(error))}`,
    ];
  }
}
