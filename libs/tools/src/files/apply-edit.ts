import { ToolError } from '@crewline/contracts';
import { assertWritableSize } from './atomic-write.ts';
import { findText, foldPunctuation, lineNumberAt, type Finding, type Match } from './find-text.ts';
import { limits } from './limits.ts';
import { nearestLines } from './nearest-lines.ts';
import { reindent } from './reindent.ts';

export interface Edit {
  oldText: string;
  newText: string;
  replaceAll: boolean;
}

export interface Edited {
  text: string;
  replaced: number;
  firstLine: number;
  exact: boolean;
}

const bom = '\uFEFF';
const linesOf = (text: string) => text.split(/\r?\n/);
const withoutBom = (text: string) => (text.startsWith(bom) ? text.slice(1) : text);

/** Changes nothing outside the match. Throws a ToolError that tells the model how to do better. */
export function applyEdit(original: string, request: Edit): Edited {
  const text = withoutBom(original);
  const edit = { ...request, oldText: withoutBom(request.oldText), newText: withoutBom(request.newText) };
  if (edit.oldText === '')
    throw notEdited('old_text is empty. Quote the text to replace, or use write_file.');
  if (edit.oldText === edit.newText)
    throw notEdited('old_text and new_text are the same. Send the changed text.');
  if (/\p{Surrogate}/u.test(edit.oldText))
    throw notEdited('old_text holds half a character. Quote all of it.');

  const finding = findText(text, edit.oldText, edit.replaceAll ? limits.replacements + 1 : 6);
  if (!finding) throw notEdited(describeMiss(text, edit));
  const { matches } = finding;
  if (matches.length > 1 && !edit.replaceAll) throw notEdited(describeAmbiguity(text, matches));
  if (matches.length > limits.replacements) {
    throw notEdited(`old_text is in more than ${limits.replacements} places. Use a command, such as sed.`);
  }

  let result = original.startsWith(bom) ? bom : '';
  let done = 0;
  let replaced = 0;
  for (const match of matches) {
    if (match.start < done) continue;
    const { start, lines } = replacementFor(text, match, finding, edit);
    result += text.slice(done, start) + lines.join(lines.length > 1 ? lineEndingAt(text, start) : '');
    assertWritableSize(result.length);
    done = match.end;
    replaced++;
  }
  return {
    text: result + text.slice(done),
    replaced,
    firstLine: lineNumberAt(text, matches[0]?.start ?? 0),
    exact: !finding.ignoredIndentation && !finding.foldedPunctuation,
  };
}

function replacementFor(
  text: string,
  match: Match,
  finding: Finding,
  edit: Edit,
): { start: number; lines: string[] } {
  const found = text.slice(match.start, match.end);
  // Typography that the model put into its quotation is not meant for the new text either.
  const newText = finding.foldedPunctuation
    ? edit.newText.replace(/\P{ASCII}/gu, (character) =>
        edit.oldText.includes(character) && !found.includes(character)
          ? foldPunctuation(character)
          : character,
      )
    : edit.newText;
  const newLines = linesOf(newText);
  if (!finding.ignoredIndentation) return { start: match.start, lines: newLines };

  const lineStart = text.slice(0, match.start).lastIndexOf('\n') + 1;
  const quotedLines = linesOf(edit.oldText);
  const fileLines = linesOf(text.slice(lineStart, match.end));
  if (text.slice(lineStart, match.start).trim() === '') {
    return { start: lineStart, lines: reindent(newLines, quotedLines, fileLines) };
  }
  const lines = reindent(newLines, quotedLines, fileLines);
  return { start: match.start, lines: [newLines[0] ?? '', ...lines.slice(1)] };
}

/** That of the line at `index` or, on a last line without one, of the line before. */
function lineEndingAt(text: string, index: number): string {
  const next = text.indexOf('\n', index);
  return text[(next >= 0 ? next : text.lastIndexOf('\n')) - 1] === '\r' ? '\r\n' : '\n';
}

function notEdited(problem: string): ToolError {
  return new ToolError(`Not edited: ${problem}`);
}

function describeAmbiguity(text: string, matches: Match[]): string {
  const lines = new Set(matches.slice(0, 5).map(({ start }) => lineNumberAt(text, start)));
  const places = matches.length > 5 ? 'more than 5' : matches.length;
  return `old_text is in ${places} places (line ${[...lines].join(', ')}). Quote more of the lines around the one you mean, or set replace_all.`;
}

function describeMiss(text: string, { oldText, newText }: Edit): string {
  const [present, another] = (newText.trim() === '' ? null : findText(text, newText, 2))?.matches ?? [];
  const finding =
    present && !another
      ? `old_text was not found, but new_text is already there, at line ${lineNumberAt(text, present.start)}.`
      : 'old_text was not found.';
  const nearest = nearestLines(text, oldText);
  if (!nearest) return `${finding} See the file as it is now with read_file.`;
  const range = `${nearest.first}-${nearest.first + nearest.lines.length - 1}`;
  return `${finding} Quote the file as it is now; the nearest lines (${range}) are:\n${nearest.lines.join('\n')}`;
}
