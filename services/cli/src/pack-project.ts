import { describeSize, errorMessage, limits, plural, SetupError, type LeftOut } from '@crewline/contracts';
import { credentialIn } from '@crewline/secrets';
import { packFiles, UNREADABLE_NAME } from '@crewline/workspace';
import { lstatSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { listProject } from './project-folder.ts';
import { historyOf, type ProjectHistory } from './project-history.ts';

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
  if (files.length > limits.unpackedFiles) throw tooLarge(plural(limits.unpackedFiles, 'file'));
  const size = sizeOf(
    folder,
    files.map(({ path }) => path),
  );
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
  const history = await historyOf(folder, paths, leftOut);
  const packed = await packUpload(folder, paths, history).catch(unreadable);
  if (!packed) throw tooLarge(`${describeSize(limits.uploadBytes)} when packed`);
  return { ...packed, leftOut };
}

/** The files, with their history if there is room for it. Null if they are over the limit of an upload without it. */
export async function packUpload(folder: string, paths: string[], { bytes, note }: ProjectHistory) {
  if (bytes && sizeOf(folder, paths) + bytes.length <= limits.unpackedBytes) {
    const archive = await packFiles(folder, paths, bytes);
    if (archive.length <= limits.uploadBytes) return { archive: new Blob([archive]), note };
  }
  const archive = await packFiles(folder, paths);
  if (archive.length > limits.uploadBytes) return null;
  return {
    archive: new Blob([archive]),
    note: bytes ? 'The history is not sent: the files leave no room for it.' : note,
  };
}

const sizeOf = (folder: string, paths: string[]) =>
  paths.reduce((sum, path) => sum + (lstatSync(join(folder, path), { throwIfNoEntry: false })?.size ?? 0), 0);
