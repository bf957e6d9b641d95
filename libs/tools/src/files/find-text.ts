/** A range of the file's text. */
export interface Match {
  start: number;
  end: number;
}

export interface Finding {
  /** They may overlap. */
  matches: Match[];
  ignoredIndentation: boolean;
  foldedPunctuation: boolean;
}

const folds: [RegExp, string][] = [
  [/[\u2018-\u201B]/g, "'"],
  [/[\u201C-\u201F]/g, '"'],
  [/[\u2010-\u2015\u2212]/g, '-'],
  [/[\u00A0\u2007\u2009\u202F]/g, ' '],
];

/** One character for one, so positions stay as they are. */
export function foldPunctuation(text: string): string {
  return folds.reduce((folded, [pattern, plain]) => folded.replace(pattern, plain), text);
}

/** Tries ever looser comparisons and stops at the first that matches. None tells LF from CRLF. */
export function findText(text: string, wanted: string, maxMatches: number): Finding | null {
  for (const foldedPunctuation of [false, true]) {
    const [haystack, needle] = foldedPunctuation
      ? [foldPunctuation(text), foldPunctuation(wanted)]
      : [text, wanted];
    for (const ignoredIndentation of wanted.trim() === '' ? [false] : [false, true]) {
      const matches = search(haystack, needle, ignoredIndentation, maxMatches);
      if (matches.length > 0) return { matches, ignoredIndentation, foldedPunctuation };
    }
  }
  return null;
}

/** The text as it is compared, and where each of its characters lies in the original. */
function project(text: string, trim: boolean): { view: string; origins: Uint32Array } {
  const origins = new Uint32Array(text.length);
  const kept: string[] = [];
  let size = 0;
  let lineStart = 0;
  for (const rawLine of text.split('\n')) {
    const hasBreak = lineStart + rawLine.length < text.length;
    const line = hasBreak && rawLine.endsWith('\r') ? rawLine.slice(0, -1) : rawLine;
    const content = trim ? line.trim() : line;
    const from = lineStart + line.indexOf(content);
    for (let index = 0; index < content.length; index++) origins[size++] = from + index;
    if (hasBreak) origins[size++] = lineStart + line.length;
    kept.push(content);
    lineStart += rawLine.length + 1;
  }
  return { view: kept.join('\n'), origins };
}

function search(text: string, wanted: string, trim: boolean, maxMatches: number): Match[] {
  const { view, origins } = project(text, trim);
  const needle = project(wanted, trim).view;
  // Space that was trimmed off the ends still marks a boundary: "  x = 1" is not part of "max = 1".
  const needsLineStart = trim && /^\s/.test(wanted) && !needle.startsWith('\n');
  const needsLineEnd = trim && /\s$/.test(wanted) && !needle.endsWith('\n');

  const matches: Match[] = [];
  for (
    let at = view.indexOf(needle);
    at >= 0 && matches.length < maxMatches;
    at = view.indexOf(needle, at + 1)
  ) {
    if (needsLineStart && (view[at - 1] ?? '\n') !== '\n') continue;
    if (needsLineEnd && (view[at + needle.length] ?? '\n') !== '\n') continue;
    const last = origins[at + needle.length - 1] ?? 0;
    matches.push({ start: origins[at] ?? 0, end: last + (text.startsWith('\r\n', last) ? 2 : 1) });
  }
  return matches;
}

export function lineNumberAt(text: string, index: number): number {
  return text.slice(0, index).split('\n').length;
}
