import { brokenLines, loadEditor, shift, wrap, type Edit } from './edits.ts';
import type { Blurring } from './language.ts';
import { kindOf, parseScripts, readSourceFile } from './source-file.ts';

/** Whether hollowSource knows this kind of file. */
export function hasParser(path: string): boolean {
  return kindOf(path) !== undefined;
}

/**
 * The file with what the job wrote emptied. Null if no parser knows this kind of file, or it does not parse.
 * `earlier` is the file before the job, null if new.
 */
export async function hollowSource(
  path: string,
  text: string,
  earlier: string | null,
): Promise<{ text: string; addsNames: boolean } | null> {
  const file = await readSourceFile(path, text, earlier);
  if (!file) return null;
  const edits = file.handlers.map(({ empty }) => empty);
  const broken = file.handlers.map(({ start, end }) => text.slice(start, end));
  for (const { language, root, offset, functions, reverts, isOld } of file.scripts) {
    const emptying = [...reverts, ...functions.flatMap((fn) => language.empty(fn, 'afterLoading', path))];
    const own = text === earlier ? [] : [...emptying, ...(language.quietLoading?.(root, isOld) ?? [])];
    if (own.length === 0) continue;
    const frame = [...(language.silence?.(root) ?? []), ...(language.support?.(root, own, path) ?? [])];
    edits.push(...shift([...frame, ...own], offset));
    broken.push(brokenLines(root.source, own));
  }
  // A test that only searches the source must still find every line.
  const copies = broken.filter(Boolean).join('\n');
  const edit = await loadEditor();
  return {
    text: edit(text, edits) + (copies && `\n${file.quote(copies)}\n`),
    addsNames: earlier === null || file.scripts.some(({ addsNames }) => addsNames),
  };
}

/**
 * The file with the job's functions still at work, but for the results that they hand straight to code in the
 * files named `callers`. Null where there is nothing to blur.
 */
export async function blurSource(
  path: string,
  text: string,
  earlier: string | null,
  how: Blurring,
  callers: string[],
): Promise<string | null> {
  const file = await readSourceFile(path, text, earlier);
  const edits = file?.scripts.flatMap(({ language, root, offset, functions }) => {
    const { blur, isFunction, silence } = language;
    const results = functions
      .flatMap((fn) => fn.walk((node) => node !== fn && isFunction(node)))
      .flatMap((node) => blur?.returned(node) ?? []);
    if (!blur || results.length === 0) return [];
    const calls = results.map((result) => wrap(result, ' hollow_blur((', '))'));
    return shift([...(silence?.(root) ?? []), ...calls, ...blur.support(root, how, callers)], offset);
  });
  return changedText(text, edits ?? []);
}

/** A test file changed so that one test's crash does not keep the others from running. Null where nothing is needed. */
export async function guardTests(path: string, text: string): Promise<string | null> {
  const kind = kindOf(path);
  if (!kind || 'scripts' in kind || !kind.guardTests) return null;
  const [script] = (await parseScripts(kind, text)) ?? [];
  return script ? changedText(text, kind.guardTests(script.root)) : null;
}

/** The file with the tests that live inside source as they were in `earlier`. Null if they are the same or there are none. */
export async function withEarlierInlineTests(
  path: string,
  text: string,
  earlier: string,
): Promise<string | null> {
  const kind = kindOf(path);
  if (!kind || 'scripts' in kind || !kind.withEarlierTests) return null;
  const [now] = (await parseScripts(kind, text)) ?? [];
  const [before] = (await parseScripts(kind, earlier)) ?? [];
  return now && before ? changedText(text, kind.withEarlierTests(now.root, before.root)) : null;
}

async function changedText(text: string, edits: Edit[]): Promise<string | null> {
  return edits.length > 0 ? (await loadEditor())(text, edits) : null;
}
