// A project's files, from a folder that was chosen or dropped, or from an archive.
import { describeSize, errorMessage, limits } from '@crewline/contracts';
import { unzipSync } from 'fflate';
import { unpackTar } from 'modern-tar';

export interface PickedFile {
  path: string;
  content: Blob;
  mode?: number | undefined;
  linkTo?: string | undefined;
}

/** As in the CLI, these stay behind also where no rule ignores them. */
export const NEVER_SENT =
  /(^|\/)(\.git|node_modules|\.venv|__pycache__|\.crewline|__MACOSX|\.DS_Store)(\/|$)/;

const TOO_LARGE = `Unpacked, it is over the limit of ${describeSize(limits.unpackedBytes)}.`;

/** PowerShell 5 writes a zip's paths with backslashes. */
const withSlashes = (name: string) => name.replaceAll('\\', '/');

export async function filesUnder(entry: FileSystemEntry, path = entry.name): Promise<PickedFile[]> {
  if (NEVER_SENT.test(path)) return [];
  if (entry.isFile)
    return [
      {
        path,
        content: await new Promise<File>((...settle) => (entry as FileSystemFileEntry).file(...settle)),
      },
    ];
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: PickedFile[][] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
    if (batch.length === 0) return files.flat();
    files.push(...(await Promise.all(batch.map((inner) => filesUnder(inner, `${path}/${inner.name}`)))));
  }
}

export async function filesIn(archive: File): Promise<PickedFile[]> {
  let bytes = 0;
  function isWanted(path: string, size: number): boolean {
    if (NEVER_SENT.test(path) || path.endsWith('/')) return false;
    if ((bytes += size) > limits.unpackedBytes) throw new Error(TOO_LARGE);
    return true;
  }
  try {
    if (/\.zip$/i.test(archive.name)) {
      const files = unzipSync(new Uint8Array(await archive.arrayBuffer()), {
        filter: ({ name, originalSize }) => isWanted(withSlashes(name), originalSize),
      });
      return Object.entries(files).map(([name, data]) => ({
        path: withSlashes(name),
        content: new Blob([data]),
      }));
    }
    const tar = /\.tar$/i.test(archive.name)
      ? archive.stream()
      : archive.stream().pipeThrough(new DecompressionStream('gzip'));
    const entries = await unpackTar(tar, {
      strict: true,
      filter: ({ name, size, type = '' }) =>
        ['file', 'symlink', 'link'].includes(type) && isWanted(name, size),
    });
    const dataOf = new Map(entries.map(({ header, data }) => [header.name, data]));
    return entries.map(({ header: { name, type, mode, linkname = '' }, data }) => ({
      path: name.replace(/^(\.\/)+/, ''),
      content: new Blob([(type === 'link' ? dataOf.get(linkname) : data) ?? '']),
      mode,
      linkTo: type === 'symlink' ? linkname : undefined,
    }));
  } catch (error) {
    const cause = errorMessage(error);
    throw new Error(
      cause === TOO_LARGE ? cause : `${archive.name} is not a whole .zip or .tar.gz (${cause}).`,
    );
  }
}
