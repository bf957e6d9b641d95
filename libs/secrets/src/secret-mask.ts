import { createHash } from 'node:crypto';
import { looksRandom } from './find-secrets.ts';
import type { Secret } from './scanner.ts';

interface Entry {
  id: string;
  value: string;
  /** What is looked for: the value, after its name if it could also be an ordinary word. */
  needle: string;
  mayBeCut: boolean;
}

/** A secret is indexed in pieces of this length, so any run of twice as many characters holds a whole piece. */
const PIECE = 6;

const PLACEHOLDER = /\[secret:([\da-f]{8})(?::(\d+)-(\d+))?\]/g;

const isWordLike = (value: string) => value.length < PIECE || /^([A-Z]?[a-z]{1,13}|\d{1,7})$/.test(value);

/**
 * Puts placeholders in the place of known secrets, and back. So a model can edit a file, or move a line,
 * that holds a value which it never sees.
 */
export class SecretMask {
  readonly #byId = new Map<string, string>();
  readonly #byPiece = new Map<string, { entry: Entry; offset: number }[]>();

  /** The salt keeps a placeholder from confirming a guess at its value. */
  constructor(
    private readonly secrets: Secret[],
    private readonly salt: string,
  ) {
    const needles = new Map(
      secrets.map(({ before, value }) => [isWordLike(value) ? before + value : value, value]),
    );
    for (const [needle, value] of needles) {
      const id = createHash('sha256').update(`${salt}\0${value}`).digest('hex').slice(0, 8);
      const entry = { id, value, needle, mayBeCut: looksRandom(value) };
      this.#byId.set(id, value);
      const last = Math.min(needle.length - PIECE, entry.mayBeCut ? Infinity : 0);
      for (let offset = 0; offset <= last; offset += PIECE) {
        const piece = needle.slice(offset, offset + PIECE);
        const places = this.#byPiece.get(piece) ?? [];
        places.push({ entry, offset });
        this.#byPiece.set(piece, places);
      }
    }
  }

  including(more: Secret[]): SecretMask {
    return more.length > 0 ? new SecretMask([...this.secrets, ...more], this.salt) : this;
  }

  get isEmpty(): boolean {
    return this.#byId.size === 0;
  }

  /** Also hides what is left of a secret that a page's end or a clip has cut. */
  hide(text: string): string {
    if (this.isEmpty) return text;
    let [hidden, done] = ['', 0];
    for (let at = 0; at + PIECE <= text.length; at = Math.max(at + 1, done)) {
      const match = this.#longestAt(text, at, done);
      if (!match) continue;
      hidden += text.slice(done, match.start) + match.placeholder;
      done = match.end;
    }
    return hidden + text.slice(done);
  }

  /** `accept` sees each value that is put back, and may throw. What is not our placeholder stays as it is. */
  reveal(text: string, accept: (value: string) => void = () => {}): string {
    return text.replace(PLACEHOLDER, (placeholder, id: string, from?: string, to?: string) => {
      const value = this.#byId.get(id)?.slice(Number(from ?? 0), Number(to ?? Infinity));
      if (value !== undefined) accept(value);
      return value ?? placeholder;
    });
  }

  #longestAt(text: string, at: number, earliest: number) {
    let best: { start: number; end: number; placeholder: string } | undefined;
    for (const { entry, offset } of this.#byPiece.get(text.slice(at, at + PIECE)) ?? []) {
      const { id, value, needle, mayBeCut } = entry;
      const shift = at - offset;
      let [from, to] = [offset, offset + PIECE];
      while (from > 0 && from + shift > earliest && needle[from - 1] === text[from + shift - 1]) from--;
      while (to < needle.length && needle[to] === text[to + shift]) to++;
      const isWhole = to - from === needle.length;
      if (!isWhole && !(mayBeCut && to - from >= 2 * PIECE)) continue;
      const start = shift + from + needle.length - value.length;
      if (best && best.end - best.start >= shift + to - start) continue;
      best = { start, end: shift + to, placeholder: `[secret:${id}${isWhole ? '' : `:${from}-${to}`}]` };
    }
    return best;
  }
}
