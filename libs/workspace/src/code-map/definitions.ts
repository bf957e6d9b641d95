// The names that a source file defines, found line by line as ctags does. A map can bear a miss, and a parser
// for each language would be native code that reads uploaded files outside the sandbox.

export interface Definition {
  name: string;
  /** Inside a class or the like, rather than at the top of its file. */
  isMember: boolean;
}

const MODIFIERS =
  '(?:(?:export|default|declare|pub(?:\\([\\w ]+\\))?|public|protected|internal|static|abstract|final|sealed|open|data|async|unsafe|const|override|partial|local|typedef) )*';

/** Each has the indentation as its first group, and the name as its second. */
const KEYWORD = new RegExp(
  `^([ \\t]{0,8})${MODIFIERS}(?:class|interface|trait|struct|enum|record|object|protocol|(?:def)?module|type|def|fn|fun|sub|function\\*?|func(?: \\([^)\\n]{1,80}\\))?) (?:self\\.|\\w+[.:](?=\\w+\\())?([A-Za-z_$][\\w$]*)(?=[ (<[:{;\\n]|$)(?! from | as )`,
  'gm',
);
const SCRIPT = [
  /^()export (?:const|let|var) ([\w$]+)/gm,
  /^()(?:const|let|var) ([\w$]+) = (?:async )?(?:function|\([^)\n]{0,200}\) =>)/gm,
  /^()(?:module\.)?exports\.([\w$]+) =/gm,
  /^()(?:[\w$]+\.){1,2}([\w$]+) = (?:async )?function/gm,
  /^( {2}| {4}|\t)(?:(?:public|static|async|override|get) )*([\w$]+)\([^\n()]{0,200}\)(?:: [^\n]{1,100})? \{$/gm,
];
const TYPED_METHOD = /^([ \t]{1,8})(?:public|protected) [^\n(=]{1,120} (\w+)\(/gm;
const C_FUNCTION = /^()[A-Za-z_][^\n=;{]{0,120}?[ *:](\w+)\([^\n]{0,300}$/gm;

const BY_EXTENSION: [RegExp, RegExp[]][] = [
  [/\.([cm]?[jt]sx?|vue|svelte|astro)$/, [KEYWORD, ...SCRIPT]],
  [/\.(java|cs)$/, [KEYWORD, TYPED_METHOD]],
  [/\.([ch](pp|xx)?|cc)$/, [KEYWORD, C_FUNCTION]],
  [/\.(sh|bash)$/, [KEYWORD, /^()(\w+) ?\(\) ?\{/gm]],
  [/\.(pyi?|go|rs|kts?|scala|rb|php|swift|dart|exs?|lua|pl|zig)$/, [KEYWORD]],
];

const NOT_A_NAME = /^(if|for|while|switch|catch|function|constructor|extends|implements|__\w+__)$/;

export const isMappable = (path: string) => BY_EXTENSION.some(([extension]) => extension.test(path));

/** `code` has no comments. */
export function definitionsIn(path: string, code: string): Definition[] {
  const patterns = BY_EXTENSION.find(([extension]) => extension.test(path))?.[1] ?? [];
  const found = new Map<string, Definition>();
  for (const pattern of patterns) {
    for (const [line, indentation, name = ''] of code.matchAll(pattern)) {
      // An indented `type` is most often one name of a long import.
      if (NOT_A_NAME.test(name) || name.length > 60 || /^\s+type /.test(line)) continue;
      if (found.get(name)?.isMember !== false) found.set(name, { name, isMember: indentation !== '' });
    }
  }
  return [...found.values()];
}

/** Prose names many things that it does not use. */
export function withoutComments(text: string): string {
  return text.replace(/"""[^]{0,20000}?"""|^[ \t]{0,40}(?:\/\/|\/\*|\* |#(?!include)).*/gm, '');
}
