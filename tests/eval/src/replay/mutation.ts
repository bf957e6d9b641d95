// One small change to source code that reverses its meaning and still parses, in most languages.

/** The surest to change behaviour come first. Spaces tell a comparison from a type's brackets. */
const SWAPS: [RegExp, string][] = [
  [/(?<=\s)==(?==?\s)/, '!='],
  [/(?<=\s)!=(?==?\s)/, '=='],
  [/(?<=\s)is not(?=\s)/, 'is'],
  [/(?<=\s)is(?= None\b)/, 'is not'],
  [/(?<=\b(?:if|elif|while) )not /, ''],
  [/(?<=\b(?:if|while) ?\(?)!(?=[\w(])/, ''],
  [/(?<=\s)<=(?=\s)/, '>'],
  [/(?<=\s)>=(?=\s)/, '<'],
  [/(?<=\w )<(?= \w)/, '>='],
  [/(?<=\w )>(?= \w)/, '<='],
  [/(?<=\s)&&(?=\s)/, '||'],
  [/(?<=[\w)]\s)\|\|(?=\s)/, '&&'],
  [/(?<=\b(?:if|return) .*\s)and(?=\s)/, 'or'],
  [/(?<=\b(?:if|return) .*\s)or(?=\s)/, 'and'],
  [/\btrue\b/, 'false'],
  [/\bfalse\b/, 'true'],
  [/\bTrue\b/, 'False'],
  [/\bFalse\b/, 'True'],
  [/(?<=\s)\+(?= \d)/, '-'],
  [/(?<=[\w)] )-(?= \w)/, '+'],
  [/(?<=[\w)] )\+(?= \w)/, '-'],
];

const COMMENT_OR_STRING =
  /"""[^]*?"""|'''[^]*?'''|\/\*[^]*?\*\/|`[^`]*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\/\/.*|(?<!\S)#.*/g;

/** Rust keeps its tests at the end of the source file. */
const INLINE_TESTS = /^#\[cfg\(test\)\]\s*mod \w+ \{[^]*/m;

export interface Mutation {
  text: string;
  /** Counted from 1. */
  line: number;
  before: string;
  after: string;
  /** In lines, from the nearest that the fix changed. */
  distance: number;
}

/** Mutates one of the given lines if it can, or else the nearest that it can. */
export function mutate(text: string, changedLines: number[]): Mutation | null {
  const blank = (part: string) => part.replace(/[^\n]/g, '\0');
  const code = text.replace(INLINE_TESTS, '').replace(COMMENT_OR_STRING, blank).split('\n');
  const candidates = SWAPS.flatMap(([pattern, replacement]) =>
    code.flatMap((content, index) => {
      const match = content.length < 500 && pattern.exec(content);
      if (!match) return [];
      const distance = changedLines.reduce((least, line) => Math.min(least, Math.abs(line - index - 1)), 1e9);
      return [{ index, match, replacement, distance }];
    }),
  );
  const [best] = candidates.sort((a, b) => a.distance - b.distance);
  if (!best) return null;
  const { index, match, replacement, distance } = best;
  const lines = text.split('\n');
  const before = lines[index] ?? '';
  const after = before.slice(0, match.index) + replacement + before.slice(match.index + match[0].length);
  lines[index] = after;
  return { text: lines.join('\n'), line: index + 1, before: before.trim(), after: after.trim(), distance };
}
