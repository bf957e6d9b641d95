import { createHash } from 'node:crypto';

/** Choices that depend only on the seed. */
export class SeededRandom {
  #draws = 0;

  constructor(private readonly seed: string) {}

  below(limit: number): number {
    return (
      createHash('sha256')
        .update(`${this.seed} ${this.#draws++}`)
        .digest()
        .readUInt32BE() % limit
    );
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }

  shuffle<Item>(items: readonly Item[]): Item[] {
    const left = [...items];
    return items.map(() => left.splice(this.below(left.length), 1)[0]);
  }
}
