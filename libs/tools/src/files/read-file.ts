import { implementTool } from '@crewline/agent';
import {
  describeSize,
  limits as sizes,
  plural,
  readFileTool,
  ToolError,
  type ToolResult,
} from '@crewline/contracts';
import { isPictureName, readPicture } from '@crewline/pictures';
import { cutToPage, limits } from './limits.ts';
import { escapeBytes, scanLines } from './lines.ts';
import { withPlace, type FileContext, type Place } from './place.ts';
import { notText, openFile, withTextFile } from './text-file.ts';

export const readFile = implementTool(readFileTool, (input, context: FileContext) =>
  withPlace(context, input.file_path, async (place) => {
    if (isPictureName(place.shown)) return readAsPicture(place);
    const first = Math.max(input.offset ?? 1, 1);
    const range = { first, last: first + (input.limit ?? Infinity) - 1, column: input.column ?? 1 };
    const { kept, totalLines, isText } = await withTextFile(place, limits.readBytes, (handle) =>
      scanLines(handle, context.signal, () => keepPage(range)),
    );
    if (totalLines === 0) return `[${place.shown} is empty.]`;
    if (first > totalLines) {
      throw new ToolError(`${place.shown} has only ${plural(totalLines, 'line')}. Use a smaller offset.`);
    }
    const { text } = kept;
    if (text === '') {
      throw new ToolError(`Line ${first} ends before column ${range.column}. Use a smaller column.`);
    }
    if (isText) return withNote(text, limits.pageCharacters, range, totalLines);

    // The escapes take room on the page too.
    const room = Math.max(
      limits.pageCharacters - (escapeBytes(text).length - text.length),
      limits.pageCharacters / 4,
    );
    const page = escapeBytes(withNote(text, room, range, totalLines));
    return { ok: false, content: `[${notText(place)} Below, \\xNN stands for one byte.]\n${page}` };
  }),
);

async function readAsPicture(place: Place): Promise<ToolResult> {
  await using handle = await openFile(place);
  const { size } = await handle.stat();
  const file =
    size > sizes.pictureBytes
      ? `is larger than the limit of ${describeSize(sizes.pictureBytes)}`
      : await readPicture(place.shown, await handle.readFile());
  if (typeof file === 'string') throw new ToolError(`${place.shown} ${file}.`);
  return { ok: true, content: `[${place.shown} is a picture of ${describeSize(size)}.]`, picture: file };
}

interface Range {
  first: number;
  last: number;
  column: number;
}

/** Keeps little more than a page of the lines asked for, so memory stays flat. */
function keepPage({ first, last, column }: Range) {
  const kept = { text: '' };
  let toSkip = column - 1;
  const take = (line: number, piece: string) => {
    if (line < first || line > last || kept.text.length > limits.pageCharacters + 1) return;
    const skipped = line === first ? Math.min(toSkip, piece.length - Number(piece.endsWith('\n'))) : 0;
    toSkip -= skipped;
    kept.text += piece.slice(skipped, skipped + limits.pageCharacters + 2);
  };
  return { kept, take };
}

/** One page of the text, and where to go on. partial-copy.ts knows these notes. */
function withNote(text: string, room: number, { first, column }: Range, totalLines: number): string {
  const page = cutToPage(text, room);
  if (page.length < text.length && !page.endsWith('\n')) {
    return `${page}\n[Line ${first} of ${totalLines} is cut. Go on with offset=${first}, column=${column + page.length}.]`;
  }
  const last = first + page.replace(/\n$/, '').split('\n').length - 1;
  if (first === 1 && last === totalLines) return page;
  const next = last < totalLines ? ` Go on with offset=${last + 1}.` : '';
  return `${page}${page.endsWith('\n') ? '' : '\n'}[Lines ${first}-${last} of ${totalLines}.${next}]`;
}
