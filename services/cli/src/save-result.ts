import type { CrewlineClient } from '@crewline/client';
import { errorMessage, printable, SetupError, shellQuote, type Job } from '@crewline/contracts';
import { unpackResult } from '@crewline/workspace';
import { accessSync, constants, existsSync, lstatSync, statSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { Readable } from 'node:stream';
import { repositoryOf } from './project-folder.ts';
import { CREWLINE } from './terminal/command-name.ts';
import { note } from './terminal/output.ts';

const PATCH = 'changes.patch';

export const defaultOut = (jobId: string) => join('output', jobId);

/** Fails before a job is paid for, if its result could not be saved. */
export function requireWritable(out: string): void {
  let existing = resolve(out);
  while (!existsSync(existing)) existing = dirname(existing);
  try {
    if (!statSync(existing).isDirectory()) throw new Error(`${existing} is a file`);
    accessSync(existing, constants.W_OK);
  } catch (error) {
    throw new SetupError(
      `The result cannot be saved in ${out} (${errorMessage(error)}). Name another folder with --out.`,
    );
  }
}

/** Nothing is overwritten: whatever is in the way moves to a folder beside the result. */
export async function saveResult(client: CrewlineClient, jobId: string, out: string): Promise<void> {
  const { body } = await client.archive(jobId);
  requireWritable(out);
  const isNew = (await mkdir(out, { recursive: true })) !== undefined;
  // Neither git nor a later --from should take a result for a part of the user's project.
  if (isNew && (resolve(out) === resolve(defaultOut(jobId)) || (await repositoryOf(out).catch(() => null))))
    await writeFile(join(out, '.gitignore'), '*\n');
  const draft = await mkdtemp(join(out, '.download-'));
  try {
    await unpackResult(Readable.from(body ?? []), draft).catch((error: unknown) => {
      throw new SetupError(`The result could not be saved in ${out}. ${errorMessage(error)}`);
    });
    const names = await readdir(draft);
    // An earlier result's patch would pass for this one's.
    const inTheWay = [...new Set([...names, PATCH])].filter((name) =>
      lstatSync(join(out, name), { throwIfNoEntry: false }),
    );
    if (inTheWay.length > 0) {
      const aside = await mkdtemp(join(out, 'previous-'));
      for (const name of inTheWay) await rename(join(out, name), join(aside, name));
      note(`What was in ${out} is now in ${aside}.`);
    }
    for (const name of names) await rename(join(draft, name), join(out, name));
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

/**
 * The lines that say how to take a saved change over, if there is one. Inside a repository, git reads a patch's
 * paths from the top, and skips without a word those that lie outside the current folder.
 */
export async function howToApply({ id, delivery }: Job, out: string, folder?: string): Promise<string[]> {
  const patch = resolve(out, PATCH);
  if (!statSync(patch, { throwIfNoEntry: false })?.size) return [];
  const apply = (...options: string[]) => ['apply', ...options, shellQuote(patch)].join(' ');
  const merge = `${CREWLINE} apply ${id} ${folder === undefined ? 'FOLDER' : shellQuote(resolve(folder))}`;
  // The patch may have been rebased on the remote's files, and then does not fit the user's.
  if (delivery) return [printable(`Apply it: ${merge}`)];
  const merging = printable(`Or, if that folder has changed since: ${merge}`);
  if (folder === undefined)
    return [
      printable(
        `Apply it, in the folder that it began from: git ${apply('--directory="$(git rev-parse --show-prefix)"')}`,
      ),
      merging,
    ];
  const { root = folder, prefix = '' } = (await repositoryOf(folder).catch(() => null)) ?? {};
  const options = prefix ? [`--directory=${shellQuote(prefix)}`] : [];
  return [printable(`Apply it: git -C ${shellQuote(resolve(root))} ${apply(...options)}`), merging];
}
