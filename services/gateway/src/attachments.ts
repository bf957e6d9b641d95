import { describeCount, limits, type Attachment, type AttachmentRequest } from '@crewline/contracts';
import { readAttachment } from '@crewline/pictures';
import type { Brief, Change } from '@crewline/pipeline';
import { findSecrets } from '@crewline/secrets';
import { badField } from './problem.ts';
import type { Poster } from './route.ts';

export async function takeAttachments(
  { gateway, caller }: Poster,
  given: AttachmentRequest[] = [],
): Promise<Pick<Brief, 'attachments' | 'pictures'>> {
  const attachments: Attachment[] = [];
  const pictures: Record<string, string> = {};
  for (const [index, { name, data, text = '' }] of given.entries()) {
    const read = await readAttachment(
      name,
      data === undefined ? Buffer.from(text) : Buffer.from(data, 'base64'),
    );
    if (typeof read === 'string') throw badField(`attachments.${index}`, `(${name}) ${read}`);
    if ('picture' in read) pictures[read.picture.id] = read.base64;
    attachments.push('picture' in read ? read.picture : { name, text: await withoutSecrets(read) });
  }
  const characters = attachments.reduce((sum, one) => sum + ('text' in one ? one.text.length : 0), 0);
  if (characters > limits.attachedCharacters)
    throw badField(
      'attachments',
      `hold more than the limit of ${describeCount(limits.attachedCharacters)} characters of text`,
    );
  const hasPictures = Object.keys(pictures).length > 0;
  return {
    attachments,
    pictures: hasPictures ? await gateway.files.uploads.saveFiles(caller.name, pictures) : undefined,
  };
}

/** A log or a settings file that shows a bug often shows a key too. */
async function withoutSecrets({ name, text }: { name: string; text: string }): Promise<string> {
  const secrets = (await findSecrets(name, Buffer.from(text))).map(({ value }) => value);
  return secrets
    .sort((a, b) => b.length - a.length)
    .reduce((rest, value) => rest.replaceAll(value, '[hidden]'), text);
}

/** Agents have no disk, so a new job's pictures go to Redis with it. */
export async function addPictures({ gateway }: Poster, change: Change): Promise<void> {
  const stored = change.isBuild() && change.state.brief.pictures;
  const pictures = stored && (await gateway.files.uploads.readFiles(change.state.owner, stored));
  for (const [id, base64] of Object.entries(pictures || {})) change.pictures.set(id, base64);
}
