import { decodeText, describeCount, limits, NOT_TEXT, type PictureFile } from '@crewline/contracts';
import { isPictureName, readPicture } from './read-picture.ts';

/** A picture or a text document, by its content. A text instead says what is wrong, after the file's name. */
export async function readAttachment(
  name: string,
  bytes: Uint8Array,
): Promise<PictureFile | { name: string; text: string } | string> {
  if (/\.(pdf|docx?|odt|rtf|pages|xlsx?|pptx?)$/i.test(name))
    return 'is not plain text. Save it as text or Markdown, or attach a screenshot of it';
  const text = decodeText(bytes);
  if (text === null) {
    const picture = await readPicture(name, bytes);
    const mayBeText =
      typeof picture === 'string' && !isPictureName(name) && !bytes.subarray(0, 8_000).includes(0);
    return mayBeText ? NOT_TEXT : picture;
  }
  if (!text.trim()) return 'is empty';
  if (isPictureName(name)) return 'is named like a picture, but holds text';
  return text.length > limits.attachedCharacters
    ? `has more than the limit of ${describeCount(limits.attachedCharacters)} characters`
    : { name, text };
}
