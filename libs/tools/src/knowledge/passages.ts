import { oneLine } from '@crewline/contracts';
import { limits } from './limits.ts';

export interface Passage {
  file: string;
  /** The Markdown headings above it, outermost first. */
  heading: string;
  firstLine: number;
  lastLine: number;
  text: string;
}

const MOST = limits.passageCharacters;

/** Cuts a document at its headings and, where a section is long, between paragraphs. */
export function passagesOf(file: string, document: string): Passage[] {
  const isMarkdown = /\.(md|mdx|markdown|txt)$/i.test(file);
  const passages: Passage[] = [];
  const headings: string[] = [];
  let open: Passage | undefined;
  let fence: string | undefined;

  for (const [index, line] of document.split('\n').entries()) {
    const mark = /^ {0,3}(```+|~~~+)/.exec(line)?.[1];
    if (mark && (!fence || mark.startsWith(fence))) fence = fence ? undefined : mark;
    const level = isMarkdown && !fence ? /^#{1,6}(?= )/.exec(line)?.[0].length : undefined;
    if (level) {
      headings.length = level - 1;
      headings.push(oneLine(line.slice(level), 100));
      open = undefined;
    }
    if (!line.trim()) {
      if (open && open.text.length > MOST / 2) open = undefined;
      else if (open && !open.text.endsWith('\n')) open.text += '\n';
      continue;
    }
    for (const piece of piecesOf(line)) {
      if (open && open.text.length + piece.length < MOST) {
        open.text += `\n${piece}`;
        open.lastLine = index + 1;
      } else {
        const heading = headings.filter(Boolean).join(' > ');
        open = { file, heading, firstLine: index + 1, lastLine: index + 1, text: piece };
        passages.push(open);
      }
    }
  }
  // A heading with nothing under it is found through the passages that it stands above.
  const isBare = ({ text }: Passage, at: number) =>
    /^#+ .*\n?$/.test(text) && passages[at + 1]?.heading.includes(oneLine(text.replace(/^#+/, ''), 100));
  return passages.filter((passage, at) => !isBare(passage, at));
}

/** A line that is longer than a passage is cut after a sentence or a word, where it has one. */
function* piecesOf(line: string): Iterable<string> {
  let start = 0;
  while (line.length - start > MOST) {
    const room = line.slice(start, start + MOST).replace(/[\ud800-\udbff]$/, '');
    const after = (marks: string[]) => Math.max(...marks.map((mark) => room.lastIndexOf(mark))) + 1;
    const end = [after(['. ', '。', '！', '？']), after([' ', '，', '、'])].find((at) => at > MOST / 2);
    yield room.slice(0, end);
    start += end ?? room.length;
  }
  yield line.slice(start);
}
