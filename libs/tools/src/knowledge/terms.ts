/** Scripts that put no spaces between words, and Korean, which joins particles to them. */
const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar']
  .map((script) => `\\p{scx=${script}}`)
  .join('');
// Building these takes a few milliseconds, so it waits for the first search.
let patterns: { word: RegExp; unspaced: RegExp; han: RegExp } | undefined;

const LONGEST_TERM = 64;

/** The words of a text, without case, accents or an English plural. Unspaced text gives overlapping pairs. */
export function termsOf(text: string): string[] {
  const { word, unspaced, han } = (patterns ??= {
    word: new RegExp('[\\p{L}\\p{M}\\p{N}]+', 'gu'),
    unspaced: new RegExp(`([${UNSPACED}]+)`, 'u'),
    han: new RegExp('\\p{sc=Han}', 'u'),
  });
  const plain = text
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]|[\u0591-\u05bd]|[\u064b-\u0652]|\u00ad/g, '')
    .normalize('NFC')
    .toLowerCase();
  return (plain.match(word) ?? []).flatMap((run) =>
    run.split(unspaced).flatMap((part, index) => {
      if (index % 2 === 0) return part ? [singular(part.slice(0, LONGEST_TERM))] : [];
      const characters = Array.from(part);
      const pairs = characters.slice(1).map((character, at) => `${characters[at]}${character}`);
      // One Chinese character is often a whole word.
      return pairs.length === 0 ? characters : [...pairs, ...characters.filter((one) => han.test(one))];
    }),
  );
}

function singular(word: string): string {
  return word.length > 3 ? word.replace(/ies$/, 'y').replace(/([^su])s$/, '$1') : word;
}
