// Text as highlighted lines. It is loaded when the first code is shown.
import { structuredPatch } from 'diff';
import { common, createLowlight } from 'lowlight';

export interface Token {
  text: string;
  style: string | undefined;
}

export interface Line {
  kind: 'same' | 'added' | 'removed' | 'gap';
  before?: number | undefined;
  after?: number | undefined;
  tokens: Token[];
}

const HIGHLIGHTED_CHARACTERS = 400_000;
const LINE_CHARACTERS = 2_000;
const DIFF_MS = 2_000;

const lowlight = createLowlight(common);
lowlight.registerAlias({ xml: ['vue', 'svelte', 'htm'], diff: ['patch'] });

type Node = ReturnType<typeof lowlight.highlight>['children'][number];

const linesOf = (text: string) => (text ? text.replace(/\r?\n$/, '').split(/\r?\n/) : []);

function highlighted(path: string, text: string): Token[][] {
  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? '';
  const plain = linesOf(text);
  const isLong = (line: string) => line.length > LINE_CHARACTERS;
  if (text.length > HIGHLIGHTED_CHARACTERS || !lowlight.registered(language) || plain.some(isLong))
    return plain.map((line) => [
      { text: isLong(line) ? `${line.slice(0, LINE_CHARACTERS)}…` : line, style: undefined },
    ]);
  const lines: Token[][] = [[]];
  function add(node: Node, style: string | undefined): void {
    if (node.type === 'element')
      for (const child of node.children) add(child, [node.properties.className].flat().join(' '));
    if (node.type !== 'text') return;
    for (const [index, part] of node.value.split('\n').entries()) {
      if (index > 0) lines.push([]);
      if (part) lines.at(-1)?.push({ text: part, style });
    }
  }
  for (const node of lowlight.highlight(language, plain.join('\n')).children) add(node, undefined);
  return lines.slice(0, plain.length);
}

export function sourceLines(path: string, text: string): Line[] {
  return highlighted(path, text).map((tokens, index) => ({ kind: 'same', after: index + 1, tokens }));
}

/** Two texts that are too far apart to compare in time show as the one removed and the other added. */
export function diffLines(path: string, oldText: string, newText: string): Line[] {
  const [old, now] = [highlighted(path, oldText), highlighted(path, newText)];
  const whole = { oldStart: 1, newStart: 1, lines: [...old.map(() => '-'), ...now.map(() => '+')] };
  const patch =
    oldText && newText && structuredPatch('', '', oldText, newText, '', '', { context: 3, timeout: DIFF_MS });
  const note = (text: string): Line => ({ kind: 'gap', tokens: [{ text, style: undefined }] });
  return (patch ? patch.hunks : [whole]).flatMap(({ oldStart, newStart, lines }) => {
    let [before, after] = [oldStart, newStart];
    const shown = lines.map((line): Line => {
      if (line.startsWith('\\')) return note('No line break at the end');
      if (line.startsWith('+')) return { kind: 'added', after, tokens: now[after++ - 1] ?? [] };
      if (line.startsWith('-')) return { kind: 'removed', before, tokens: old[before++ - 1] ?? [] };
      return { kind: 'same', before: before++, after, tokens: now[after++ - 1] ?? [] };
    });
    return newStart > 1 ? [note('⋯'), ...shown] : shown;
  });
}
