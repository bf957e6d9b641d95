/** Evens out what a reader would not tell apart: case, spacing, typographic marks, thousands separators. */
export function fold(text: string): string {
  return text
    .normalize('NFC')
    .toLowerCase()
    .replace(/[−–—]/g, '-')
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replaceAll('…', '...')
    .replace(/(?<=\d)[,\u202f](?=\d{3}(?!\d))/g, '')
    .replace(/\s+/g, ' ')
    .trim();
}

/** Scripts without case mostly have no spaces between words either, so they get no word boundary. */
const CASED_LETTER = /\p{Ll}/u;

/** Whether `wanted` stands in the text as whole words and whole numbers: 42 is not in 142, -42 or 42.5. */
export function showsText(text: string, wanted: string): boolean {
  const [haystack, needle] = [fold(text), fold(wanted)];
  if (needle === '') return false;
  for (let at = haystack.indexOf(needle); at !== -1; at = haystack.indexOf(needle, at + 1)) {
    const before = haystack.slice(Math.max(0, at - 2), at);
    const after = haystack.slice(at + needle.length, at + needle.length + 40);
    if (!continuesLeft(before, needle) && !continuesRight(needle, after)) return true;
  }
  return false;
}

function continuesLeft(before: string, needle: string): boolean {
  if (/^\d/.test(needle)) return /(?:\d[.,:]?|(?:^|[^\p{L}\d])[-.])$/u.test(before);
  return CASED_LETTER.test(needle.charAt(0)) && CASED_LETTER.test(before.slice(-1));
}

function continuesRight(needle: string, after: string): boolean {
  if (!/\d$/.test(needle)) return CASED_LETTER.test(needle.slice(-1)) && CASED_LETTER.test(after.charAt(0));
  // Zeros at the end of a fraction change no number.
  const zeros = /\.\d+$/.test(needle) ? /^0+/ : /^\.0+(?!\d)/;
  return /^(?:[.,:]|e[-+])?\d/.test(after.replace(zeros, ''));
}

/** A check is often written before the page, which may then pick another sign for the same key. */
const SAME_SIGNS = [
  ['*', '×', 'x', '✕', '✖'],
  ['/', '÷'],
  ['c', 'ac', 'clear'],
  ['⌫', '←', 'del', 'backspace'],
  ['±', '+/-'],
];

export function otherSpellings(label: string): string[] {
  return SAME_SIGNS.find((signs) => signs.includes(fold(label))) ?? [];
}
