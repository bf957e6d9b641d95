// Shortens a command's output without losing why the command failed.
import { describeCount } from './amounts.ts';

/** Lines that state an error, then lines that only name what failed. The first kind gets the room first. */
const ERROR_LINES = [
  /^\W{0,8}(Caused by: |Uncaught )?[\w.$]*(Error|Exception|Failure)\b( \[\w+\])?(:|$)|^E {2,}\S|\b(error|fatal)( ?\[?[A-Z]*\d+\]?)?: |^panic: |panicked at|^\s*\w+_test\.go:\d+: |undefined reference|Segmentation fault|: (command )?not found|No such file or directory/,
  /\b(ERROR|FATAL|FAIL|FAILED|FAILURE|ERR!|ERR_\w+)(?!\w)|^\s*(not ok|[✖✗×●]|npm error|Error|error|assertion) |\b[1-9]\d* (failed|failing)\b|\*\*\* /,
];
const WARNING = /^\W*warn|Warning: |\bwarning: /i;

const LINE_CHARACTERS = 400;
/** An error's next lines often hold what was expected, or where it happened. */
const FOLLOWING_LINES = 3;
/** The most that a gap's note takes, with its line breaks. */
const NOTE_CHARACTERS = 40;

type Range = [start: number, end: number];

/** Words the first gap, given its size and the number of the line in which it begins. */
type GapNote = (characters: number, line: number) => string;

const plainNote = (characters: number) => `${describeCount(characters)} characters left out`;

/** At most so many characters: the first lines, the last ones, and the error lines between them. */
export function clipOutput(text: string, characters: number, firstNote: GapNote = plainNote): string {
  if (text.length <= characters) return text;
  const room = Math.max(0, characters - firstNote(text.length, text.length).length - 4);
  const middle = errorRanges(text, [room * 0.15, text.length - room * 0.35], room * 0.5);
  const rest = room - middle.reduce((sum, range) => sum + cost(range), 0);
  // The tail gets the larger share, because a failure's summary comes last.
  const head = text.slice(0, Math.floor(rest * 0.3)).replace(/\n[^\n]{0,200}$|[\ud800-\udbff]$/, '');
  const tail = text
    .slice(text.length - Math.floor(rest * 0.7))
    .replace(/^[^\n]{0,200}\n(?=.)|^[\udc00-\udfff]/, '');

  let [clipped, done, note] = [head, head.length, firstNote];
  const ranges: Range[] = [...middle, [text.length - tail.length, text.length]];
  for (const [start, end] of ranges.sort(([a], [b]) => a - b)) {
    if (start > done + 1) {
      const line = clipped.split('\n').length + (text[done] === '\n' ? 1 : 0);
      clipped += `\n[${note(start - done, line)}]\n`;
      [done, note] = [start, plainNote];
    }
    clipped += text.slice(done, end);
    done = Math.max(done, end);
  }
  return clipped;
}

const cost = ([start, end]: Range) => end - start + NOTE_CHARACTERS;

/** The lines worth keeping in a part of the text, as many as fit. */
function errorRanges(text: string, [from, to]: Range, room: number): Range[] {
  const longest = Math.max(0, Math.min(LINE_CHARACTERS, Math.floor(room) - NOTE_CHARACTERS));
  const lines = linesNearErrors(text, [from, to], longest);

  const [seen, kept] = [new Set<string>(), new Map<number, Range>()];
  for (const pattern of ERROR_LINES) {
    const found = lines.flatMap((line, at) => {
      const wording = line.content.replace(/\d+/g, '');
      if (seen.has(wording) || !pattern.test(line.content) || WARNING.test(line.content)) return [];
      seen.add(wording);
      return [{ ...line, at }];
    });
    for (const { start, content, at } of fromBothEnds(found)) {
      const range: Range = [start, start + content.length];
      if (cost(range) > room) continue;
      room -= cost(range);
      kept.set(at, range);
    }
  }
  for (let distance = 1; distance <= FOLLOWING_LINES; distance++) {
    for (const [at, range] of kept) {
      const [last, next] = [lines[at + distance - 1], lines[at + distance]];
      if (!last || !next?.isWhole || kept.has(at + distance) || WARNING.test(next.content)) continue;
      const added = next.start + next.content.length - range[1];
      if (!last.isWhole || range[1] !== last.start + last.content.length || added > room) continue;
      room -= added;
      range[1] += added;
    }
  }
  return [...kept.values()];
}

/** Each error line, with those that follow it. Output may have millions of others, which are not held. */
function linesNearErrors(text: string, [from, to]: Range, longest: number) {
  const lines = [];
  let wanted = 0;
  for (const { 0: line, index } of text.matchAll(/[^\n]+/g)) {
    if (index >= to) break;
    if (index + line.length <= from) continue;
    const content = line.slice(0, longest).replace(/[\ud800-\udbff]$/, '');
    if (ERROR_LINES.some((pattern) => pattern.test(content))) wanted = 1 + FOLLOWING_LINES;
    if (wanted-- > 0) lines.push({ start: index, content, isWhole: line.length <= longest });
  }
  return lines;
}

/** A traceback's cause is its last error, and a compiler's its first. */
function fromBothEnds<Item>(items: Item[]): Item[] {
  return items.flatMap((_, index) => items.at(index % 2 ? (index - 1) / 2 : -1 - index / 2) ?? []);
}
