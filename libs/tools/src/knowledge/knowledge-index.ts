import { describeSize } from '@crewline/contracts';
import MiniSearch from 'minisearch';
import { setImmediate } from 'node:timers/promises';
import { folderProblem, listDocuments, readDocument } from './documents.ts';
import { limits } from './limits.ts';
import { passagesOf, type Passage } from './passages.ts';
import { termsOf } from './terms.ts';

type Indexed = Passage & { id: number };

interface Entry {
  version: string;
  textBytes: number;
  passages: Indexed[];
  /** Why the file is not searched. */
  problem?: string;
}

export interface Findings {
  passages: Passage[];
  searched: number;
  /** Each is a file's name, with the reason. */
  skipped: string[];
}

/** The index of one folder. Each search first takes in the files that have changed. */
export class KnowledgeIndex {
  readonly #entries = new Map<string, Entry>();
  readonly #passages = new Map<unknown, Passage>();
  readonly #index = new MiniSearch<Indexed>({
    fields: ['file', 'heading', 'text'],
    tokenize: termsOf,
    searchOptions: {
      boost: { heading: 1.5, file: 0.5 },
      prefix: (term) => term.length > 3,
      fuzzy: (term) => term.length > 4 && !/\d/.test(term) && 1,
    },
  });
  #nextId = 0;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly folder: string) {}

  /** Searches take turns, so that none sees a half-built index. */
  search(query: string): Promise<Findings> {
    const findings = this.#queue.then(() => this.#refresh()).then(() => this.#find(query));
    this.#queue = findings.catch(() => {});
    return findings;
  }

  #find(query: string): Findings {
    const best = this.#index.search(query).slice(0, limits.results);
    const skipped = [...this.#entries].flatMap(([name, { problem }]) =>
      problem ? `${name} (${problem})` : [],
    );
    return {
      passages: best.flatMap(({ id }) => this.#passages.get(id) ?? []),
      searched: this.#entries.size - skipped.length,
      skipped,
    };
  }

  async #refresh(): Promise<void> {
    const files = await listDocuments(this.folder);
    const versions = new Map(files.map(({ name, version }) => [name, version]));
    for (const [name, { version, passages }] of this.#entries) {
      if (versions.get(name) === version) continue;
      this.#entries.delete(name);
      await inBatches(passages, (passage) => {
        this.#index.remove(passage);
        this.#passages.delete(passage.id);
      });
    }

    // All is read before any is indexed, so that too large a folder is refused quickly.
    let total = [...this.#entries.values()].reduce((sum, { textBytes }) => sum + textBytes, 0);
    const fresh = [];
    for (const file of files.filter(({ name }) => !this.#entries.has(name))) {
      const reading = await readDocument(file);
      if (reading.ok) total += file.bytes;
      if (total > limits.textBytes)
        throw folderProblem(`holds more than the limit of ${describeSize(limits.textBytes)} of text`);
      fresh.push({ ...file, reading });
    }
    for (const { name, version, bytes, reading } of fresh) {
      if (!reading.ok) {
        this.#entries.set(name, { version, textBytes: 0, passages: [], problem: reading.why });
        continue;
      }
      const passages = passagesOf(name, reading.text).map((passage) => ({ ...passage, id: this.#nextId++ }));
      await inBatches(passages, (passage) => {
        this.#index.add(passage);
        this.#passages.set(passage.id, passage);
      });
      this.#entries.set(name, { version, textBytes: bytes, passages });
    }
  }
}

/** Lets the process renew its locks, and serve other steps, while a large folder is indexed. */
async function inBatches(passages: Indexed[], handle: (passage: Indexed) => void): Promise<void> {
  for (const [index, passage] of passages.entries()) {
    if (index % 50 === 0) await setImmediate();
    handle(passage);
  }
}
