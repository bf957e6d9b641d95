import { implementTool } from '@crewline/agent';
import {
  createDirectoryTool,
  editFileTool,
  plural,
  ToolError,
  writeFileTool,
  type ToolResult,
} from '@crewline/contracts';
import { workspaceExcess } from '@crewline/sandbox';
import { applyEdit } from './apply-edit.ts';
import { assertWritable, assertWritableSize, withNewFolders, writePlace } from './atomic-write.ts';
import { assertNothingElided } from './elision.ts';
import { endsLinesWithCr, keepLineEndings } from './line-endings.ts';
import { assertNoNotes, assertNotOnePart } from './partial-copy.ts';
import { withPlace, type FileContext, type Place } from './place.ts';
import { syntaxProblem } from './syntax-check.ts';
import { bytesOf, readWholeText, textFile, type TextFile } from './text-file.ts';

export const writeFile = implementTool(writeFileTool, ({ file_path, content }, context: FileContext) =>
  withPlace(context, file_path, async (place) => {
    assertWritableSize(Buffer.byteLength(content));
    if (place.kind === 'missing') await assertRoom(context);
    const before = await fileToReplace(place);
    const sent = textFile(content);
    assertNotOnePart(before.text, sent.text);
    const text = keepLineEndings(before.text, sent.text);
    const after = { text, encoding: before.encoding, hasBom: before.hasBom || sent.hasBom };

    const lines = content === '' ? 0 : content.replace(/\n$/, '').split('\n').length;
    const kept = [
      text !== sent.text && 'line endings',
      before.hasBom && `encoding (${before.encoding.toUpperCase()} with a BOM)`,
    ].filter(Boolean);
    const how =
      kept.length > 0 ? ` It keeps its ${kept.join(' and ')}; to change that, remove it first with rm.` : '';
    return save(place, before, after, `Wrote ${place.shown} (${plural(lines, 'line')}).${how}`);
  }),
);

/** A file that cannot be read as text holds something that the model cannot have sent back. */
async function fileToReplace(place: Place): Promise<TextFile> {
  if (place.kind !== 'file' || !place.stats.isFile()) return textFile('');
  return readWholeText(place).catch((error: unknown) => {
    if (!(error instanceof ToolError)) throw error;
    throw new ToolError(`Not written: ${error.message} To replace all of it, remove it first with rm.`);
  });
}

export const editFile = implementTool(editFileTool, (input, context: FileContext) =>
  withPlace(context, input.file_path, async (place) => {
    const before = await readWholeText(place);
    const hasCr = endsLinesWithCr(before.text);
    const withLf = (text: string) => (hasCr ? text.replace(/\r\n?/g, '\n') : text);
    const { text, replaced, firstLine, exact } = applyEdit(withLf(before.text), {
      oldText: withLf(input.old_text),
      newText: withLf(input.new_text),
      replaceAll: input.replace_all ?? false,
    });
    const after = { ...before, text: hasCr ? keepLineEndings(before.text, text) : text };
    const where = replaced > 1 ? `in ${replaced} places, from line ${firstLine}` : `at line ${firstLine}`;
    const how = exact ? '' : ' old_text matched apart from spacing or punctuation.';
    return save(place, before, after, `Edited ${place.shown} ${where}.${how}`);
  }),
);

export const createDirectory = implementTool(
  createDirectoryTool,
  ({ directory_path }, context: FileContext) =>
    withPlace(context, directory_path, async (place) => {
      assertWritable(place);
      if (place.kind === 'folder') return `The folder ${place.shown} already exists.`;
      if (place.kind === 'file')
        throw new ToolError(`${place.shown} is a file. Give the folder another name.`);
      await assertRoom(context);
      await withNewFolders(place, place.missingNames);
      return `Created the folder ${place.shown}.`;
    }),
);

/** Asked only before something new is made, so that a full workspace can still be fixed. */
async function assertRoom({ folder }: FileContext): Promise<void> {
  const excess = await workspaceExcess(folder);
  if (excess) throw new ToolError(`Not written. ${excess}`);
}

/** A file with a syntax error is still saved, so that the model can fix one line and need not resend all. */
async function save(place: Place, before: TextFile, after: TextFile, summary: string): Promise<ToolResult> {
  assertNoNotes(before.text, after.text);
  assertNothingElided(before.text, after.text);
  await writePlace(place, bytesOf(after));
  const problem = await syntaxProblem(place.names.join('/'), after.text);
  if (problem === null) return { ok: true, content: summary };
  return {
    ok: false,
    content: `${summary} It is saved, but has a syntax error; fix it with edit_file.\n${problem}`,
  };
}
