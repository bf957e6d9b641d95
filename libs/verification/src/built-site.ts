// A single-page app exists only once it is built, so the build's output is kept for the job's preview.
import type { Findings } from '@crewline/contracts';
import { bytesOnDisk, type Checkout } from '@crewline/workspace';
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';

const OUTPUT = /(^|\/)(dist|build|out|public|_site|site|www)$/;
const MOST_BYTES = 64 * 1024 ** 2;

/** `made` has the untracked paths of a checkout that has just been built. */
export async function keepBuiltSite(checkout: Checkout, made: string[]): Promise<Findings['site']> {
  const folder = made
    .filter((path) => OUTPUT.test(path))
    .flatMap((path) => [path, posix.join(path, 'client'), posix.join(path, 'browser')])
    .sort((a, b) => a.length - b.length)
    .find((path) => existsSync(join(checkout.folder, path, 'index.html')));
  if (!folder || (await bytesOnDisk(join(checkout.folder, folder))) > MOST_BYTES) return undefined;
  const tree = await checkout.captureFolder(folder);
  return tree ? { folder, tree } : undefined;
}
