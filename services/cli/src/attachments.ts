import { describeSize, errorMessage, limits, SetupError, type AttachmentRequest } from '@crewline/contracts';
import { readAttachment } from '@crewline/pictures';
import { readFile, stat } from 'node:fs/promises';
import { basename } from 'node:path';

/** A picture is scaled down here already, so that a large one fits in the request. */
export async function attachmentFrom(path: string): Promise<AttachmentRequest> {
  const refuse = (why: string) => new SetupError(`The attachment ${path} ${why}.`);
  const unreadable = (error: unknown) => Promise.reject(refuse(`cannot be read: ${errorMessage(error)}`));
  const stats = await stat(path).catch(unreadable);
  if (!stats.isFile()) throw refuse('is not a file');
  if (stats.size > limits.pictureBytes)
    throw refuse(`is larger than the limit of ${describeSize(limits.pictureBytes)}`);
  const name = basename(path);
  const read = await readAttachment(name, await readFile(path).catch(unreadable));
  if (typeof read === 'string') throw refuse(read);
  return 'picture' in read ? { name, data: read.base64 } : read;
}
