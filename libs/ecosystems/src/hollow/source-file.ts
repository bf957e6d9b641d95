import { ecosystems } from '../ecosystems.ts';
import { findChanges, type Changes } from './changes.ts';
import type { Container, Handler, Language } from './language.ts';
import { parse, type SyntaxNode } from './syntax.ts';

const MAX_BYTES = 1024 * 1024;

/** A whole source file, or one script of a page. Its nodes count from `offset`. */
export interface Script {
  language: Language;
  root: SyntaxNode;
  offset: number;
}

export interface SourceFile {
  scripts: (Script & Changes)[];
  /** Those that the job wrote. */
  handlers: Handler[];
  quote: (text: string) => string;
}

export function kindOf(path: string): Language | Container | undefined {
  return ecosystems.flatMap(({ languages = [] }) => languages).find(({ files }) => files.test(path));
}

export async function readSourceFile(
  path: string,
  text: string,
  earlier: string | null,
): Promise<SourceFile | null> {
  const kind = kindOf(path);
  const scripts = kind && (await parseScripts(kind, text));
  if (!kind || !scripts) return null;
  // What still parses of a file that the job fixed tells which code is old.
  const earlierScripts = earlier === null ? [] : ((await parseScripts(kind, earlier, true)) ?? []);
  const earlierRoots = earlierScripts.map(({ root }) => root);
  const handlersIn = (page: string) => ('handlers' in kind ? kind.handlers(page) : []);
  const oldHandlers = new Set(handlersIn(earlier ?? '').map(({ key }) => key));
  return {
    scripts: scripts.map((script) => ({
      ...script,
      ...findChanges(script.language, script.root, earlierRoots),
    })),
    handlers: handlersIn(text).filter(({ key }) => !oldHandlers.has(key)),
    quote: kind.quote,
  };
}

export async function parseScripts(
  kind: Language | Container,
  text: string,
  allowsErrors = false,
): Promise<Script[] | null> {
  if (Buffer.byteLength(text) > MAX_BYTES) return null;
  const isContainer = 'scripts' in kind;
  const parts = isContainer ? kind.scripts(text) : [{ language: kind, start: 0, end: text.length }];
  const scripts = [];
  for (const { language, start, end } of parts) {
    const code = text.slice(start, end);
    if (isMinified(code)) {
      if (isContainer) continue;
      return null;
    }
    const parsed = await parse(language.grammar, code);
    if (!parsed) return null;
    const { root, hasErrors } = parsed;
    if (!allowsErrors && !(language.isParsed?.(root, hasErrors) ?? !hasErrors)) return null;
    scripts.push({ language, root, offset: start });
  }
  return scripts;
}

function isMinified(code: string): boolean {
  const long = code.split('\n').filter((line) => line.length > 2000 && line.split(/[;{]/).length > 40);
  return long.join('').length > code.length / 2;
}
