import { describeSize, errorMessage, limits, plural, SetupError, type LeftOut } from '@crewline/contracts';
import { credentialIn } from '@crewline/secrets';
import { packFiles, UNREADABLE_NAME } from '@crewline/workspace';
import { lstatSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { listProject } from './project-folder.ts';
import { historyOf } from './project-history.ts';

/** A user's project as a .tar.gz: what git tracks or would pick up, without untracked credentials, and its history. */
export async function packProject(
  folder: string,
): Promise<{ archive: Blob; leftOut: LeftOut[]; note?: string }> {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new SetupError(`--from takes a folder, a git URL or a job's id, and ${folder} is none of those.`);
  }
  const tooLarge = (limit: string) =>
    new SetupError(`${folder} is over the limit of ${limit}. List large files in its .gitignore.`);
  const unreadable = (error: unknown) => {
    throw new SetupError(
      `A file of ${folder} cannot be read (${errorMessage(error)}). Fix its permissions, or have git ignore it.`,
    );
  };
  const files = await listProject(folder);
  const sizeOf = (path: string) => lstatSync(join(folder, path), { throwIfNoEntry: false })?.size ?? 0;
  if (files.length > limits.unpackedFiles) throw tooLarge(plural(limits.unpackedFiles, 'file'));
  const size = files.reduce((sum, { path }) => sum + sizeOf(path), 0);
  if (size > limits.unpackedBytes) throw tooLarge(describeSize(limits.unpackedBytes));

  const [paths, leftOut]: [string[], LeftOut[]] = [[], []];
  for (const { path, isTracked } of files) {
    const reason = path.includes('\ufffd')
      ? UNREADABLE_NAME
      : !isTracked && (await credentialIn(folder, path).catch(unreadable));
    if (reason) leftOut.push({ path, reason });
    else paths.push(path);
  }
  if (paths.length === 0) throw new SetupError(`${folder} holds no files but ignored ones and credentials.`);
  const { bytes, note } = await historyOf(folder, paths, leftOut);
  if (bytes && size + bytes.length <= limits.unpackedBytes) {
    const archive = await packFiles(folder, paths, bytes).catch(unreadable);
    if (archive.length <= limits.uploadBytes) return { archive: new Blob([archive]), leftOut, note };
  }
  const archive = await packFiles(folder, paths).catch(unreadable);
  if (archive.length > limits.uploadBytes) throw tooLarge(`${describeSize(limits.uploadBytes)} when packed`);
  return {
    archive: new Blob([archive]),
    leftOut,
    note: bytes ? 'The history is not sent: the files leave no room for it.' : note,
  };
}
