// An archived log: one message of JSON on each line, in the order of their ids.
import { compareMessageIds, type Message } from '@crewline/contracts';
import { open, type FileHandle } from 'node:fs/promises';

const BLOCK_BYTES = 32 * 1024;
const LINE_START = /\n\{"id":"(\d+-\d+)"/;

export async function* readLogFile(path: string, after: string): AsyncIterable<Message> {
  await using file = await open(path);
  const start = after === '0-0' ? 0 : await lineBefore(file, after);
  for await (const line of file.readLines({ start })) {
    const message = JSON.parse(line) as Message;
    if (compareMessageIds(message.id, after) > 0) yield message;
  }
}

/** Where some line begins that is shortly before the first with a later id, found by halving. */
async function lineBefore(file: FileHandle, id: string): Promise<number> {
  let [low, high] = [0, (await file.stat()).size];
  while (high - low > BLOCK_BYTES) {
    const middle = Math.floor((low + high) / 2);
    const line = await nextLine(file, middle, high);
    if (line && compareMessageIds(line.id, id) <= 0) low = line.start;
    else high = middle;
  }
  return low;
}

async function nextLine(file: FileHandle, from: number, to: number) {
  // Blocks overlap, so that no line's opening is split.
  for (let position = from; position < to; position += BLOCK_BYTES - 64) {
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.allocUnsafe(BLOCK_BYTES), position });
    const found = LINE_START.exec(buffer.toString('latin1', 0, bytesRead));
    if (found?.[1]) return { id: found[1], start: position + found.index + 1 };
  }
  return null;
}
