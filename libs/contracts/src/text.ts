/** It completes a sentence that begins with a file's name. */
export const NOT_TEXT =
  'is not text in the UTF-8 encoding, nor in UTF-16 with a byte order mark. Save it as UTF-8';

/** UTF-16 is known by its BOM. Nothing else is guessed, since legacy encodings cannot be told apart. */
export function encodingOf([first, second]: Uint8Array): 'utf-8' | 'utf-16le' | 'utf-16be' {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  return first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8';
}

/** The text without its BOM and with LF line endings. Null for what is `NOT_TEXT`. */
export function decodeText(bytes: Uint8Array): string | null {
  try {
    const text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
    return text.includes('\0') ? null : text.replace(/\r\n?/g, '\n');
  } catch {
    return null;
  }
}

/** A terminal's control sequences, its commands such as titles and links, and its short escapes. */
// oxlint-disable-next-line no-control-regex -- control characters are the subject here
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])/g;

/** Text from users and models must not move the cursor, retitle the window or reorder a line. */
export function printable(text: string): string {
  return text
    .replace(ESCAPES, '')
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');
}

/** Keeps the head and the tail of a long text and says how much is left out. */
export function clipText(text: string, characters: number): string {
  if (text.length <= characters) return text;
  const half = Math.floor(characters / 2);
  const head = text.slice(0, half).replace(/[\ud800-\udbff]$/, '');
  const tail = text.slice(text.length - half).replace(/^[\udc00-\udfff]/, '');
  return `${head}\n[${text.length - head.length - tail.length} characters left out]\n${tail}`;
}

export function oneLine(text: string, characters = 200): string {
  const line = text
    .slice(0, characters * 8)
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > characters
    ? `${line.slice(0, characters - 1).replace(/[\ud800-\udbff]$/, '')}…`
    : line;
}

/** Blanks what differs between two runs of one command (times, addresses, temporary names), for comparing. */
export function withoutNoise(output: string): string {
  return output
    .replace(/\d{4}-\d\d-\d\d[T ][\d:_.]+Z?|\b\d\d:\d\d:\d\d\b/g, '')
    .replace(/\b\d{1,9}(\.\d{1,9})? ?(ms|s|µs|seconds)\b|duration_ms:? [\d.]+/g, '')
    .replace(/\b0x[\da-f]+|\/tmp\/\S+|\.crewline-output\/\S+|\(node:\d+\)|(127\.0\.0\.1|localhost):\d+/g, '');
}

export function shellQuote(word: string): string {
  return /^[\w./][\w./:=@-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** An idea's first line, fit for a commit's subject. */
export function titleOf(idea: string): string {
  return oneLine(/^[\s#]*(.*)/.exec(idea)?.[1] || idea, 72);
}
