// Compares an idea's words with the names in code.

const FILLERS = new Set(
  (
    'the and for with that this when should from not are was but has have into its can does use make add fix bug ' +
    'please also all any then than there which what would will get set new now only out'
  ).split(' '),
);

export const namesIn = (text: string) => new Set(text.match(/[A-Za-z_$][\w$]{2,59}/g));

/** `parseCookies` and `parse_cookie` have the same words. */
export function wordsOf(text: string): string[] {
  const parts = text.match(/[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])/g) ?? [];
  return parts
    .map((part) => part.toLowerCase())
    .filter((word) => !FILLERS.has(word))
    .map((word) => word.replace(/(?<=\w{3})(ing|ed|es|(?<!s)s|e)$/, ''));
}

/** A name such as `get` or `value` turns up in files that have nothing to do with its definition. */
export const isDistinctive = (name: string) => /[a-z][A-Z]|[a-zA-Z]_[a-zA-Z]|^[A-Z][a-z]{3}/.test(name);
