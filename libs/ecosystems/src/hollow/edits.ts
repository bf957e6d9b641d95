import { lineStart } from './syntax.ts';

export interface Range {
  start: number;
  end: number;
}

/** Puts text around a range, or in its place. Edits nest as their ranges do. */
export interface Edit extends Range {
  before: string;
  after: string;
  replacement?: string;
}

export function wrap({ start, end }: Range, before: string, after = ''): Edit {
  return { start, end, before, after };
}

export function insert(offset: number, text: string): Edit {
  return { start: offset, end: offset, before: text, after: '' };
}

export function replace({ start, end }: Range, replacement: string): Edit {
  return { start, end, before: '', after: '', replacement };
}

function holds(outer: Range, inner: Range): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

export function shift(edits: Edit[], offset: number): Edit[] {
  return edits.map((edit) => ({ ...edit, start: edit.start + offset, end: edit.end + offset }));
}

/** Where text may go at the top of a file: after a byte order mark and a shebang. */
export function topOf(text: string): number {
  return /^\uFEFF?(#!(?!\[).*\r?\n)?/.exec(text)?.[0].length ?? 0;
}

export async function loadEditor(): Promise<(text: string, edits: Edit[]) => string> {
  const { default: MagicString } = await import('magic-string');
  return (text, edits) => {
    const result = new MagicString(text);
    const withLineEnds = (added: string) => (text.includes('\r\n') ? added.replace(/\r?\n/g, '\r\n') : added);
    const size = ({ start, end }: Range) => end - start;
    const replaced = edits.filter((edit) => edit.replacement !== undefined);
    const isLost = (edit: Edit) =>
      replaced.some(
        (other) =>
          size(other) > size(edit) && holds(other, edit) && edit.end > other.start && edit.start < other.end,
      );
    const kept = edits.filter((edit) => !isLost(edit)).sort((a, b) => size(a) - size(b));
    for (const { start, end, replacement } of kept) {
      if (replacement !== undefined) result.update(start, end, withLineEnds(replacement));
    }
    for (const edit of kept.filter(size)) {
      result
        .prependRight(edit.start, withLineEnds(edit.before))
        .appendLeft(edit.end, withLineEnds(edit.after));
    }
    // Insertions go between what closes and what opens at their offset, in the order given.
    for (const edit of kept) if (!size(edit)) result.appendLeft(edit.start, withLineEnds(edit.before));
    return result.toString();
  };
}

/** The lines that a search would no longer find after these edits. */
export function brokenLines(text: string, edits: Edit[]): string {
  const lineEnd = (offset: number) =>
    text.includes('\n', offset) ? text.indexOf('\n', offset) : text.length;
  const splits = (offset: number) =>
    text.slice(lineStart(text, offset), offset).trim() !== '' &&
    text.slice(offset, lineEnd(offset)).trim() !== '';
  const starts = new Set<number>();
  for (const { start, end, before, after, replacement } of edits) {
    if (replacement === undefined && !(before && splits(start)) && !(after && splits(end))) continue;
    const last = replacement !== undefined || (after && splits(end)) ? end : start;
    for (let at = lineStart(text, start); at <= last; at = lineEnd(at) + 1) starts.add(at);
  }
  return [...starts]
    .sort((a, b) => a - b)
    .map((start) => text.slice(start, lineEnd(start)))
    .join('\n');
}
