import { loadEditor, shift, type Edit } from './edits.ts';
import { slipsIn } from './slips.ts';
import { readSourceFile } from './source-file.ts';
import type { SyntaxNode } from './syntax.ts';

export interface Mutant {
  kind: 'function' | 'line';
  /** The plain name of the enclosing or emptied function, null at top level. */
  function: string | null;
  line: number;
  /** Short plain words that do not quote the source. */
  change: string;
  /** The whole mutated file. */
  apply: () => string;
}

const DIFF_TIMEOUT_MS = 2000;

/** For what the job wrote or changed, in source order: each function emptied, and small slips in the changed lines. */
export async function mutantsOf(path: string, text: string, earlier: string | null): Promise<Mutant[]> {
  const file = await readSourceFile(path, text, earlier);
  if (!file) return [];
  const edit = await loadEditor();
  const isChanged = await changedLines(text, earlier);
  const lineAt = lineFinder(text);
  const found: { at: number; mutant: Mutant }[] = [];
  const add = (kind: Mutant['kind'], name: string | null, at: number, change: string, edits: () => Edit[]) =>
    found.push({
      at,
      mutant: { kind, function: name, line: lineAt(at), change, apply: () => edit(text, edits()) },
    });

  for (const { name, start, empty } of file.handlers) add('function', name, start, 'emptied', () => [empty]);
  for (const { language, root, offset, functions } of file.scripts) {
    const written = new Set(functions);
    const inFile = (edits: Edit[]) => () => shift([...(language.silence?.(root) ?? []), ...edits], offset);
    const functionsAround = (node: SyntaxNode) => [node, ...node.ancestors()].filter(language.isFunction);
    const nameAround = (node: SyntaxNode) =>
      functionsAround(node).map(language.nameOf).find(Boolean)?.split(/\.|::/).at(-1) ?? null;
    for (const fn of functions) {
      // A callback is a part of the function that holds it.
      if (!language.nameOf(fn) && fn.ancestors().some((outer) => written.has(outer))) continue;
      const edits = language.empty(fn, 'always', path);
      if (edits.length > 0) add('function', nameAround(fn), offset + fn.start, 'emptied', inFile(edits));
    }
    for (const { node, change, edit: slip } of slipsIn(language, root)) {
      const around = functionsAround(node);
      const isWritten = around.length === 0 || around.some((fn) => written.has(fn));
      const at = offset + slip.start;
      if (isWritten && isChanged(lineAt(at))) add('line', nameAround(node), at, change, inFile([slip]));
    }
  }
  return found.sort((a, b) => a.at - b.at).map(({ mutant }) => mutant);
}

async function changedLines(text: string, earlier: string | null): Promise<(line: number) => boolean> {
  if (earlier === null) return () => true;
  const { diffArrays } = await import('diff');
  const linesOf = (source: string) => source.split('\n').map((line) => line.trim());
  const parts = diffArrays(linesOf(earlier), linesOf(text), { timeout: DIFF_TIMEOUT_MS });
  const added = parts?.flatMap((part) => (part.removed ? [] : part.value.map(() => part.added)));
  return (line) => added?.[line - 1] ?? true;
}

function lineFinder(text: string): (offset: number) => number {
  const lines = new Uint32Array(text.length + 1);
  for (let offset = 0, line = 1; offset <= text.length; offset++) {
    lines[offset] = line;
    if (text[offset] === '\n') line++;
  }
  return (offset) => lines[offset] ?? 1;
}
