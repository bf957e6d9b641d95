// The history that goes with a user's folder.
import { errorMessage, oneLine, plural, type LeftOut } from '@crewline/contracts';
import { credentialIn } from '@crewline/secrets';
import { packHistory, type HistorySource } from '@crewline/workspace';
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { git, repositoryOf } from './project-folder.ts';

export interface ProjectHistory {
  bytes?: Buffer;
  /** For the user, if it is not all there. */
  note?: string;
}

/** A job can do without it, so no fault in a repository stops one. */
export async function historyOf(folder: string, sent: string[], leftOut: LeftOut[]): Promise<ProjectHistory> {
  try {
    const source = await findHistory(folder);
    const withheld = credentialsAmong(folder, new Set(sent), leftOut);
    const packed = source && (await packHistory({ ...source, withheld }));
    const note = packed?.isCut
      ? `The history is long, so only its latest ${plural(packed.commits, 'commit')} can be sent.`
      : undefined;
    return { bytes: packed?.bytes, note };
  } catch (error) {
    return noHistory(error);
  }
}

export const noHistory = (error: unknown): ProjectHistory => ({
  note: `The history is not sent: ${oneLine(errorMessage(error))}.`,
});

async function findHistory(folder: string): Promise<Omit<HistorySource, 'withheld'> | null> {
  const repository = await repositoryOf(folder);
  if (!repository) return null;
  const own = repository.prefix === '' ? ['--git-dir=.git'] : [];
  const asked = ['--git-path', 'objects', '--git-path', 'shallow', '--verify', '--quiet', 'HEAD'];
  const { failed, stdout } = await git(folder, [...own, 'rev-parse', ...asked]);
  if (failed) return null;
  const [objects = '', shallow = '', head = ''] = stdout.split('\n');
  if (head.length !== 40) throw new Error('its objects are not named by SHA-1');
  const linesOf = (text: string) => text.split('\n').filter(Boolean);
  const tags = await git(folder, [
    ...own,
    'for-each-ref',
    '--format=%(objectname)%(refname:strip=2)',
    'refs/tags',
  ]);
  return {
    objects: resolve(folder, objects),
    prefix: repository.prefix,
    head,
    tags: linesOf(tags.stdout).map((line) => ({ id: line.slice(0, 40), name: line.slice(40) })),
    shallow: existsSync(resolve(folder, shallow))
      ? linesOf(readFileSync(resolve(folder, shallow), 'utf8'))
      : [],
  };
}

/** A credential that stays behind may once have been committed, under its own name or another. */
function credentialsAmong(folder: string, sent: Set<string>, leftOut: LeftOut[]): HistorySource['withheld'] {
  const isFile = (path: string) => {
    try {
      return !lstatSync(join(folder, path)).isDirectory();
    } catch {
      return false;
    }
  };
  return async (versions) => {
    const unsent = versions.filter(({ path }) => !sent.has(path));
    const credentials = new Set(leftOut.map(({ path }) => path).filter(isFile));
    for (const path of new Set(unsent.map((version) => version.path))) {
      if (isFile(path) && (await credentialIn(folder, path).catch(() => 'unreadable'))) credentials.add(path);
    }
    const blobs = new Set<string>();
    for (const path of credentials) {
      const stats = lstatSync(join(folder, path));
      if (stats.isFile() && unsent.some(({ size }) => size > 0 && size === stats.size))
        blobs.add((await git(folder, ['hash-object', '--no-filters', '--', path])).stdout);
    }
    return unsent
      .filter(({ path, blob }) => credentials.has(path) || blobs.has(blob))
      .map(({ path }) => path);
  };
}
