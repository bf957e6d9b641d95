import type { FileHandle } from 'node:fs/promises';
import { limits } from './limits.ts';
import { escapeBytes, scanLines } from './lines.ts';

/** For each matching line, the number of bytes before its first match, as ripgrep counts them. */
export type Hits = Map<number, number>;

const COLUMNS_BEFORE_MATCH = 100;

/** The lines are read as read_file reads them, so that the two tools agree on text and columns. */
export async function showHits(
  handle: FileHandle,
  hits: Hits,
  signal: AbortSignal,
): Promise<{ lines: string[]; hasEscapes: boolean }> {
  const { kept, isText } = await scanLines(handle, signal, () => {
    const texts = new Map<number, string>();
    const take = (line: number, piece: string) => {
      const bytesBefore = hits.get(line);
      if (bytesBefore === undefined) return;
      const text = texts.get(line) ?? '';
      if (text.length <= bytesBefore + limits.matchColumns + 2) texts.set(line, text + piece);
    };
    return { kept: texts, take };
  });
  const lines = [...kept].map(([line, text]) => {
    const bytesBefore = hits.get(line) ?? 0;
    const index = isText ? Buffer.from(text).toString('utf8', 0, bytesBefore).length : bytesBefore;
    return `${line}:${excerpt(text.replace(/\r?\n$/, ''), line, index)}`;
  });
  const shown = isText ? lines : lines.map(escapeBytes);
  return { lines: shown, hasEscapes: shown.some((line, index) => line !== lines[index]) };
}

function excerpt(text: string, line: number, matchIndex: number): string {
  if (text.length <= limits.matchColumns) return text;
  const from = Math.max(matchIndex - COLUMNS_BEFORE_MATCH, 0);
  const to = from + limits.matchColumns;
  const part = text.slice(from, to).replace(/\p{Surrogate}/gu, '');
  const where = `[Long line. The match is at offset=${line}, column=${matchIndex + 1}.]`;
  return `${from > 0 ? '...' : ''}${part}${to < text.length ? '...' : ''} ${where}`;
}
