// Which files and definitions matter most: those that the rest refers to, and those that the idea is about.
import { posix } from 'node:path';
import { isTestData } from '../file-kinds.ts';
import { definitionsIn, withoutComments, type Definition } from './definitions.ts';
import { isDistinctive, namesIn, wordsOf } from './words.ts';

export interface RankedFile {
  path: string;
  /** The most important first. */
  names: string[];
}

const ASIDE =
  /(^|\/)(examples?|samples?|demos?|docs?|playground|benchmarks?|benches|scripts|template[\w-]*|__tests\w*)\/|(^|\/)test_[^/]*$|([._-](test|spec)|Tests?)\.\w+$/;
const IMPORT = /^.{0,200}?\b(?:import|from|require|include|use|mod)\b.{1,200}/gm;
/** These files go by their folder's name. */
const ENTRY = /^(index|__init__|mod)$/;

/** Tests and examples count for less, both as files and as users of others. */
export const isAside = (path: string) => isTestData(path) || ASIDE.test(path);

function moduleName(path: string): string {
  const stem = posix.basename(path).replace(/\..*/, '');
  return ENTRY.test(stem) ? posix.basename(posix.dirname(path)) : stem;
}

class Tally extends Map<string, number> {
  count(keys: Iterable<string>, weight = 1): void {
    for (const key of keys) this.set(key, this.of(key) + weight);
  }

  of(key: string): number {
    return this.get(key) ?? 0;
  }
}

/** Takes files one at a time, and keeps only counts, so a large project needs little memory. */
export class FileRanking {
  readonly #files: { path: string; weight: number; definitions: Definition[]; mentions: string[] }[] = [];
  /** In how many files each name is used, defined, imported as a module, and a module's own. */
  readonly #uses = new Tally();
  readonly #definers = new Tally();
  readonly #imports = new Tally();
  readonly #modules = new Tally();
  readonly #ideaNames: Set<string>;
  readonly #ideaWords: Set<string>;

  constructor(private readonly idea: string) {
    this.#ideaNames = namesIn(idea);
    this.#ideaWords = new Set(wordsOf(idea));
  }

  add(path: string, text: string): void {
    const code = withoutComments(text);
    const [names, definitions] = [namesIn(code), definitionsIn(path, code)];
    const weight = isAside(path) ? 0.2 : 1;
    const mentions = [...names].filter((name) => this.#ideaNames.has(name) && isDistinctive(name));
    for (const { name } of definitions) names.delete(name);
    this.#uses.count(names, weight);
    this.#definers.count(
      definitions.map(({ name }) => name),
      weight,
    );
    this.#imports.count(
      new Set(
        code
          .match(IMPORT)
          ?.join(' ')
          .match(/[\w-]+/g),
      ),
      weight,
    );
    this.#modules.count([moduleName(path)]);
    this.#files.push({ path, weight, definitions, mentions });
  }

  ranked(): RankedFile[] {
    const files = this.#files.map((file) => ({
      ...file,
      pathWords: this.#inIdea(file.path.split('/').slice(-2).join(' ')),
      definitions: file.definitions.map((definition) => ({
        ...definition,
        words: this.#inIdea(definition.name),
      })),
    }));
    const spread = new Tally();
    const wordsIn = ({ pathWords, definitions }: (typeof files)[number]) =>
      new Set([...pathWords, ...definitions.flatMap(({ words }) => words)]);
    for (const file of files) spread.count([...wordsIn(file), ...file.mentions]);
    // From 1 for what one file has, to 0 for what all have.
    const rarity = (keys: Iterable<string>) =>
      sum([...keys].map((key) => 1 - Math.log(spread.of(key)) / Math.log(files.length + 1)));

    const scored = files.map((file) => {
      const { path, weight, pathWords, mentions } = file;
      const definitions = file.definitions
        .map((definition) => {
          const uses = this.#usesOf(definition);
          const isNamed = this.#ideaNames.has(definition.name) && isDistinctive(definition.name);
          const fit = rarity(definition.words) + (isNamed ? 4 : 0);
          return {
            name: definition.name,
            uses,
            fit,
            score: Math.log1p(uses) + 2 * fit + (definition.isMember ? 0 : 0.3),
          };
        })
        .sort((a, b) => b.score - a.score);
      const imports = this.#imports.of(moduleName(path)) / this.#modules.of(moduleName(path));
      const referred = Math.log1p(imports + sum(definitions.map(({ uses }) => uses)));
      const bestFit = definitions.reduce((best, { fit }) => Math.max(best, fit), 0);
      const fit = bestFit + rarity(pathWords) + rarity(mentions) + rarity(wordsIn(file)) / 2;
      const score = (referred + 1.5 * fit) * Math.sqrt(weight) + (this.idea.includes(path) ? 100 : 0);
      return { path, score, names: definitions.map(({ name }) => name) };
    });
    return scored.sort((a, b) => b.score - a.score).map(({ path, names }) => ({ path, names }));
  }

  #inIdea(text: string): string[] {
    return [...new Set(wordsOf(text))].filter((word) => this.#ideaWords.has(word));
  }

  #usesOf({ name, isMember }: Definition): number {
    const certainty = (isDistinctive(name) ? 1 : 0.1) * (isMember ? 0.3 : 1);
    return (certainty * this.#uses.of(name)) / Math.max(1, this.#definers.of(name));
  }
}

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
