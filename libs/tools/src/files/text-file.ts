import { constants, fstatSync } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import { decodeText, describeSize, encodingOf, NOT_TEXT, ToolError } from '@crewline/contracts';
import { limits } from './limits.ts';
import { notFound, type Place } from './place.ts';

const HEAD_BYTES = 8000;
const BOM = '\uFEFF';

export function notRegular({ shown }: Place): ToolError {
  return new ToolError(`${shown} is a pipe, socket or device, not a file. Use another path.`);
}

/** The caller closes the handle. */
export async function openFile(place: Place): Promise<FileHandle> {
  if (place.kind === 'missing') throw notFound(place);
  if (place.kind === 'folder') throw new ToolError(`${place.shown} is a folder. Use list_directory.`);
  if (!place.stats.isFile()) throw notRegular(place);
  // Without O_NONBLOCK, a pipe swapped in just now would hold the call for ever.
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  const handle = await open(place.folder.entry(place.name), flags);
  if (fstatSync(handle.fd).isFile()) return handle;
  await handle.close();
  throw notRegular(place);
}

/** As git does, this takes a NUL among the first 8,000 bytes to mean binary. */
export async function withTextFile<Result>(
  place: Place,
  maxBytes: number,
  use: (handle: FileHandle) => Promise<Result>,
): Promise<Result> {
  await using handle = await openFile(place);
  const { size } = fstatSync(handle.fd);
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0);
  const head = buffer.subarray(0, bytesRead);
  if (new TextDecoder(encodingOf(head)).decode(head).includes('\0')) {
    throw new ToolError(
      `${place.shown} is a binary file (${describeSize(size)}), not text in an encoding that can be read. Inspect it with a command.`,
    );
  }
  if (size > maxBytes) {
    throw new ToolError(
      `${place.shown} has ${describeSize(size)}; this tool's limit is ${describeSize(maxBytes)}. Use a command, such as sed.`,
    );
  }
  return await use(handle);
}

export function notText({ shown }: Place): string {
  return `${shown} ${NOT_TEXT} with iconv, if the programs that read it allow that. Otherwise change it with a command that keeps its other bytes, such as LC_ALL=C sed.`;
}

/** `bytesOf` gives back the very bytes that it was read from. */
export interface TextFile {
  /** Without the BOM, and with the file's own line endings. */
  text: string;
  encoding: ReturnType<typeof encodingOf>;
  hasBom: boolean;
}

export function textFile(content: string, encoding: TextFile['encoding'] = 'utf-8'): TextFile {
  const hasBom = content.startsWith(BOM);
  return { text: hasBom ? content.slice(1) : content, encoding, hasBom };
}

export async function readWholeText(place: Place): Promise<TextFile> {
  const bytes = await withTextFile(place, limits.writeBytes, (handle) => handle.readFile());
  if (decodeText(bytes) === null) throw new ToolError(notText(place));
  // What decodeText returns has lost its BOM and line endings, which must be written back.
  const encoding = encodingOf(bytes);
  return textFile(new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes), encoding);
}

export function bytesOf({ text, encoding, hasBom }: TextFile): Buffer {
  if (/\p{Surrogate}/u.test(text)) {
    throw new ToolError('Not written: the text holds half a character. Send all of it, or an escape.');
  }
  const bytes = Buffer.from(hasBom ? BOM + text : text, encoding === 'utf-8' ? 'utf8' : 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}
