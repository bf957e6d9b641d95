import { randomUUID } from 'node:crypto';
import { fstatSync } from 'node:fs';
import { mkdir, open, rename, rm, type FileHandle } from 'node:fs/promises';
import { describeSize, errorCode, ToolError } from '@crewline/contracts';
import { OUTPUT_PATH } from '@crewline/sandbox';
import { limits } from './limits.ts';
import type { OpenFolder } from './open-folder.ts';
import { type Place } from './place.ts';
import { notRegular } from './text-file.ts';

export function assertWritable({ area, names }: Place): void {
  if (area === 'output' || names[0] === OUTPUT_PATH) {
    throw new ToolError(`${OUTPUT_PATH} holds the output of commands and is read-only. Use another path.`);
  }
}

export function assertWritableSize(bytes: number): void {
  if (bytes <= limits.writeBytes) return;
  throw new ToolError(
    `Not written: the file would have ${describeSize(bytes)}, and the limit is ${describeSize(limits.writeBytes)}. Split it, or generate it with a command.`,
  );
}

/** An executor that is root must not leave files that the commands' user cannot change. */
async function giveToOwner(handle: FileHandle, { root }: Place): Promise<void> {
  if (process.geteuid?.() !== 0) return;
  const { uid, gid } = fstatSync(root.handle.fd);
  await handle.chown(uid, gid);
}

/** Makes the folders `names` below the place's deepest folder, and holds the last one open for `use`. */
export async function withNewFolders(
  place: Place,
  names: string[],
  use?: (folder: OpenFolder) => Promise<void>,
): Promise<void> {
  const opened: OpenFolder[] = [];
  let folder = place.folder;
  try {
    for (const name of names) {
      await mkdir(folder.entry(name), 0o755).catch((error: unknown) => {
        if (errorCode(error) !== 'EEXIST') throw error;
      });
      folder = await folder.child(name);
      opened.push(folder);
      await giveToOwner(folder.handle, place);
    }
    await use?.(folder);
  } finally {
    await Promise.all(opened.map(({ handle }) => handle.close()));
  }
}

/** A reader, or a crash, sees the old file or the new one. An existing file keeps its mode. */
export async function writePlace(place: Place, bytes: Buffer): Promise<void> {
  assertWritable(place);
  assertWritableSize(bytes.length);
  const name = place.names.at(-1);
  if (place.kind === 'folder' || name === undefined || place.shown.endsWith('/')) {
    throw new ToolError(`${place.shown} names a folder. Give the path of a file in it.`);
  }
  if (place.kind === 'file' && !place.stats.isFile()) throw notRegular(place);

  await withNewFolders(
    place,
    place.kind === 'missing' ? place.missingNames.slice(0, -1) : [],
    async (folder) => {
      const draft = folder.entry(`.crewline-draft-${randomUUID()}`);
      const handle = await open(draft, 'wx', 0o600);
      try {
        await handle.writeFile(bytes);
        await giveToOwner(handle, place);
        await handle.chmod(place.kind === 'file' ? place.stats.mode & 0o777 : 0o644);
        await handle.datasync();
        await rename(draft, folder.entry(name));
      } catch (error) {
        await rm(draft, { force: true });
        throw error;
      } finally {
        await handle.close();
      }
    },
  );
}
