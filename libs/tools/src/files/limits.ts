const MEBIBYTE = 1024 * 1024;

/** docs/tools.md states each of these. */
export const limits = {
  pathBytes: 1024,
  pageCharacters: 32_000,
  writeBytes: 10 * MEBIBYTE,
  readBytes: 256 * MEBIBYTE,
  syntaxCheckBytes: MEBIBYTE,
  patternCharacters: 1000,
  searchMs: 20_000,
  matches: 100,
  matchColumns: 300,
  listedNames: 300,
  replacements: 10_000,
};

/** As many of the first lines as fit in one page of output. */
export function firstPage(lines: string[]): string[] {
  let size = 0;
  return lines.filter((line) => (size += line.length + 1) <= limits.pageCharacters);
}

/** Whole lines if even one fits; else the start of the first, never half a surrogate pair. */
export function cutToPage(text: string, room = limits.pageCharacters): string {
  if (text.length <= room) return text;
  const page = text.slice(0, room);
  return page.slice(0, page.lastIndexOf('\n') + 1) || page.replace(/\p{Surrogate}$/u, '');
}
