import { decodeText, errorCode, errorMessage, NOT_TEXT, SetupError } from '@crewline/contracts';
import { closeSync, openSync, readSync } from 'node:fs';

const MAX_BYTES = 1024 * 1024;

/** Reads a small text file that a user wrote, or a pipe. Null if there is no such file. */
export function readTextFile(path: string | 0): string | null {
  const name = path === 0 ? 'Standard input' : path;
  const bytes = Buffer.allocUnsafe(MAX_BYTES + 1);
  let length = 0;
  try {
    const file = path === 0 ? 0 : openSync(path, 'r');
    try {
      for (let read = 1; read > 0 && length < bytes.length; length += read) {
        read = readSync(file, bytes, length, bytes.length - length, null);
      }
    } finally {
      if (path !== 0) closeSync(file);
    }
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return null;
    throw new SetupError(`${name} cannot be read as a file: ${errorMessage(error)}.`);
  }
  if (length > MAX_BYTES) throw new SetupError(`${name} is larger than the limit of 1 MB.`);
  const text = decodeText(bytes.subarray(0, length));
  if (text === null) throw new SetupError(`${name} ${NOT_TEXT}.`);
  return text;
}
