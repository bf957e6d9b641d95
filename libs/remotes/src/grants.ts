// A job may use the credentials of the user who runs the stack only if someone who can write to the data folder says so.
import { errorCode } from '@crewline/contracts';
import { writeAtomically } from '@crewline/workspace';
import { randomBytes } from 'node:crypto';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { withoutLogin } from './reach.ts';

const GRANT = /^grant_[0-9a-f]{32}$/;
const pathOf = (dataFolder: string, grant: string) => join(dataFolder, 'grants', grant);

/** The URL may hold a password, which is then kept until the job ends. */
export async function saveGrant(dataFolder: string, url: string): Promise<string> {
  const grant = `grant_${randomBytes(16).toString('hex')}`;
  await writeAtomically(pathOf(dataFolder, grant), url);
  return grant;
}

/** The URL as the user gave it. Null unless the grant is for this repository. */
export async function grantedUrl(
  dataFolder: string,
  grant: string | undefined,
  url: string,
): Promise<string | null> {
  if (!grant || !GRANT.test(grant)) return null;
  const granted = await readFile(pathOf(dataFolder, grant), 'utf8').catch((error: unknown) => {
    if (errorCode(error) === 'ENOENT') return '';
    throw error;
  });
  return withoutLogin(granted) === url ? granted : null;
}

export async function removeGrant(dataFolder: string, grant: string | undefined): Promise<void> {
  if (grant && GRANT.test(grant)) await rm(pathOf(dataFolder, grant), { force: true });
}
