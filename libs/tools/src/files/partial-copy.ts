// A model sees a long text in parts, and may send one part back as if it were the whole.
import { ToolError } from '@crewline/contracts';
import { cutToPage, limits } from './limits.ts';

/** What read_file, a command's output and `clipText` put where text is missing. */
const note =
  /\[(Lines \d+-\d+ of \d+\.|Line \d+ of \d+ is cut\.|(Most of )?[\d,]+ (characters|bytes) (left out|were not kept))([. ]*(Go|Read) on with [^\]\n]{1,200})?\](?=[ \t]*$)/gm;

/** A smaller stretch that is kept is more likely a choice than a range of lines that was written back. */
const LEAST_PART_CHARACTERS = 6_000;
/** Enough text beside a page break to know it again. */
const EDGE_CHARACTERS = 80;

const ADVICE = 'Change only the lines concerned with edit_file.';

export function assertNoNotes(before: string, after: string): void {
  if (before === '' && /^\[\S+ is empty\.\]/.test(after)) {
    throw new ToolError(
      "Not written: the first line is read_file's note, not the file's text. Leave it out.",
    );
  }
  const known = new Set(before.match(note));
  const added = after.match(note)?.find((found) => !known.has(found));
  if (added === undefined) return;
  throw new ToolError(`Not written: "${added}" is a tool's note that text is missing there. ${ADVICE}`);
}

export function assertNotOnePart(before: string, after: string): void {
  if (before.length <= 2 * LEAST_PART_CHARACTERS) return;
  const pages: string[] = [];
  for (let rest = before; rest !== ''; rest = rest.slice(pages.at(-1)?.length)) pages.push(cutToPage(rest));
  if (!stopsAtPageBreak(pages.map(withoutSpace), withoutSpace(after)) && !keepsOnePage(before, after)) return;
  throw new ToolError(
    `Not written: this is only a part of the file, so the rest would be lost. ${ADVICE} To drop the rest on purpose, remove the file first with rm.`,
  );
}

const withoutSpace = (text: string) => text.replace(/\s+/g, '');

/** Text that was rewritten is not lost, so at least half of its amount must be gone. */
const isDropped = (oldSize: number, newSize: number) => newSize < oldSize / 2;

/** Whether the text begins or ends at a page break, without what lies beyond. */
function stopsAtPageBreak(pages: string[], text: string): boolean {
  const whole = pages.join('');
  if (text === '' || text.length >= whole.length) return false;
  if (pages.includes(text)) return true;
  let at = 0;
  return pages.slice(0, -1).some((page) => {
    at += page.length;
    if (at === text.length && whole.startsWith(text)) return true;
    const above = page.slice(-EDGE_CHARACTERS);
    const below = whole.slice(at, at + EDGE_CHARACTERS);
    if (text.includes(above + below)) return false;
    if (below.length === EDGE_CHARACTERS && text.startsWith(below)) return true;
    const end = text.lastIndexOf(above);
    const keepsEnd = text.endsWith(whole.slice(-EDGE_CHARACTERS));
    return end >= 0 && !keepsEnd && isDropped(whole.length - at, text.length - end - above.length);
  });
}

/** Whether all that is left of the old text is one stretch, of up to a page, wherever it begins. */
function keepsOnePage(before: string, after: string): boolean {
  const lines = before.split('\n');
  const counts = new Map<string, number>();
  for (const line of lines) counts.set(line.trim(), (counts.get(line.trim()) ?? 0) + 1);
  const newLines = new Set(after.split('\n').map((line) => line.trim()));
  // Only a line that occurs once shows which part was kept.
  const isUnique = (line: string) => line.trim() !== '' && counts.get(line.trim()) === 1;
  const isKept = (line: string) => isUnique(line) && newLines.has(line.trim());

  const [first, last] = [lines.findIndex(isKept), lines.findLastIndex(isKept)];
  const stretch = lines.slice(first, last + 1);
  const size = stretch.join('\n').length;
  return (
    size > LEAST_PART_CHARACTERS &&
    size <= limits.pageCharacters &&
    isDropped(before.length - size, after.length - size) &&
    stretch.filter(isKept).length > stretch.filter(isUnique).length / 2 &&
    [...lines.slice(0, first), ...lines.slice(last + 1)].filter(isUnique).length > 1
  );
}
