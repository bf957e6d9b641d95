const LOOK_AHEAD = 20;

const indentOf = (line: string) => /^[ \t]*/.exec(line)?.[0] ?? '';

/**
 * A model that misquoted the indentation of the old lines has the new ones wrong in the same way.
 * This gives `newLines` the file's indentation; `quotedLines` and `fileLines` correspond one to one.
 */
export function reindent(newLines: string[], quotedLines: string[], fileLines: string[]): string[] {
  const pairs = quotedLines
    .map((quoted, index) => ({ quoted, actual: indentOf(fileLines[index] ?? '') }))
    .filter(({ quoted }) => quoted.trim() !== '');
  const known = new Map(pairs.toReversed().map(({ quoted, actual }) => [indentOf(quoted), actual]));
  const levelWidth = smallestStep([...quotedLines, ...newLines]);
  const kept = new Set(newLines);

  let next = 0;
  return newLines.map((line) => {
    if (line.trim() === '') return '';
    const indent = indentOf(line);
    // A line's counterpart is the same line nearby, or else the old line that it takes the place of.
    const repeatedAt = pairs.slice(next, next + LOOK_AHEAD).findIndex(({ quoted }) => quoted === line);
    const pair = pairs[next + Math.max(repeatedAt, 0)];
    if (pair && (repeatedAt >= 0 || (!kept.has(pair.quoted) && indentOf(pair.quoted) === indent))) {
      known.set(indent, pair.actual);
      next += Math.max(repeatedAt, 0) + 1;
    }
    return (known.get(indent) ?? extrapolate(indent, known, levelWidth)) + line.slice(indent.length);
  });
}

function smallestStep(lines: string[]): number {
  const depths = lines.filter((line) => line.trim() !== '').map((line) => indentOf(line).length);
  const sorted = [...new Set([0, ...depths])].toSorted((a, b) => a - b);
  return Math.min(4, ...sorted.slice(1).map((depth, index) => depth - (sorted[index] ?? 0)));
}

/** For a depth that no old line had: go in or out from the nearest that one did. */
function extrapolate(indent: string, known: Map<string, string>, levelWidth: number): string {
  const distance = ([quoted]: [string, string]) => Math.abs(quoted.length - indent.length);
  const [quoted, actual] = [...known].toSorted((a, b) => distance(a) - distance(b))[0] ?? ['', ''];
  const modelCharacter = (indent + quoted)[0] ?? ' ';
  const fileCharacter = actual[0] ?? modelCharacter;
  const scale = fileCharacter === modelCharacter ? 1 : fileCharacter === '\t' ? 1 / levelWidth : 4;
  const depth = actual.length + Math.round((indent.length - quoted.length) * scale);
  return fileCharacter.repeat(Math.max(depth, 0));
}
