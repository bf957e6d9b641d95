/** As classic Mac OS wrote them. In any other file a bare CR is content. */
export const endsLinesWithCr = (text: string) => text.includes('\r') && !text.includes('\n');

interface Line {
  text: string;
  /** Empty on a last line that has none. */
  ending: string;
}

function linesOf(text: string): Line[] {
  return text.split(/(?<=\n)/).map((line) => {
    const content = line.replace(/\r?\n$/, '');
    return { text: content, ending: line.slice(content.length) };
  });
}

/**
 * Models write LF whatever they have read, so each LF becomes the ending that its line had before.
 * A CRLF is taken as meant.
 */
export function keepLineEndings(before: string, after: string): string {
  if (endsLinesWithCr(before)) return after.replace(/\r?\n/g, '\r');
  if (!before.includes('\r\n')) return after;
  if (!/(?<!\r)\n/.test(before)) return after.replace(/\r?\n/g, '\r\n');

  const [oldLines, newLines] = [linesOf(before), linesOf(after)];
  const origins = originsOf(oldLines, newLines);
  let current = '\n';
  return newLines
    .map(({ text, ending }, index) => {
      current = origins[index]?.ending || current;
      return text + (ending === '\n' ? current : ending);
    })
    .join('');
}

/** For each new line, the old one that it is, or whose place it takes. */
function originsOf(oldLines: Line[], newLines: Line[]): (Line | undefined)[] {
  // The shared end goes by position, since lines such as "}" cannot be told apart by their text.
  let shared = 0;
  const shortest = Math.min(oldLines.length, newLines.length);
  while (shared < shortest && oldLines.at(-1 - shared)?.text === newLines.at(-1 - shared)?.text) shared++;

  const unused = new Map<string, number[]>();
  for (const [index, { text }] of [...oldLines.entries()].slice(0, oldLines.length - shared).reverse()) {
    if (!unused.get(text)?.push(index)) unused.set(text, [index]);
  }
  const newTexts = new Set(newLines.map(({ text }) => text));
  let next = 0;
  return newLines.map(({ text }, index) => {
    if (index >= newLines.length - shared) return oldLines.at(index - newLines.length);
    const same = unused.get(text)?.pop();
    if (same !== undefined) next = same;
    const old = oldLines[next];
    const isInserted = same === undefined && old !== undefined && newTexts.has(old.text);
    if (isInserted) return oldLines[Math.max(next - 1, 0)];
    next++;
    return old;
  });
}
