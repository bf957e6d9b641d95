import type { FileHandle } from 'node:fs/promises';
import { TextDecoder } from 'node:util';
import { encodingOf, errorCode } from '@crewline/contracts';

const CHUNK_BYTES = 64 * 1024;

/** Gets each line with its ending, and a long line in several pieces. */
type Take = (line: number, piece: string) => void;

interface Scan<Kept> {
  kept: Kept;
  totalLines: number;
  /** If not, each character that was taken stands for one byte. Show them with `escapeBytes`. */
  isText: boolean;
}

/**
 * Goes through a whole file in flat memory. A bad byte may come at the very end, so `begin` is called
 * again, for a fresh start, if the file turns out not to be text.
 */
export async function scanLines<Kept>(
  handle: FileHandle,
  signal: AbortSignal,
  begin: () => { kept: Kept; take: Take },
): Promise<Scan<Kept>> {
  async function scan(isText: boolean): Promise<Scan<Kept>> {
    const { kept, take } = begin();
    let line = 1;
    let endsInMidLine = false;
    for await (const chunk of chunksOf(handle, isText)) {
      signal.throwIfAborted();
      if (isText && chunk.includes('\0')) return scan(false);
      for (let from = 0; from < chunk.length;) {
        const to = chunk.indexOf('\n', from) + 1 || chunk.length;
        take(line, chunk.slice(from, to));
        endsInMidLine = chunk[to - 1] !== '\n';
        if (!endsInMidLine) line++;
        from = to;
      }
    }
    return { kept, isText, totalLines: endsInMidLine ? line : line - 1 };
  }

  return scan(true).catch((error: unknown) => {
    if (errorCode(error) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    return scan(false);
  });
}

async function* chunksOf(handle: FileHandle, isText: boolean): AsyncGenerator<string> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let decoder: TextDecoder | undefined;
  for (let position = 0, isOver = false; !isOver;) {
    const bytes = buffer.subarray(0, (await handle.read(buffer, 0, CHUNK_BYTES, position)).bytesRead);
    position += bytes.length;
    isOver = bytes.length === 0;
    decoder ??= new TextDecoder(encodingOf(bytes), { fatal: true });
    yield isText ? decoder.decode(bytes, { stream: !isOver }) : bytes.toString('latin1');
  }
}

/** The encoding is not guessed, so every byte that is not ASCII is shown by its number. */
export function escapeBytes(bytes: string): string {
  return bytes.replace(
    /\0|\P{ASCII}/gu,
    (byte) => `\\x${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`,
  );
}
