// A job's repository, history and baseline: in the bucket as objects that never change, and on this disk as a copy.
// A step uploads what is new and its commit names that, so an object that no commit names does no harm.
import type { JobState, Stored } from '@crewline/pipeline';
import { randomUUID } from 'node:crypto';
import { createReadStream, existsSync, mkdirSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import { mkdtemp, rename, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import pMap from 'p-map';
import { create, extract } from 'tar';
import { removeTrees, syncTree, writeAtomically } from '../disk.ts';
import { lock } from '../file-lock.ts';
import { asLines } from '../history/draft-repository.ts';
import type { JobFolder } from '../job-folder.ts';
import { jobKey } from './file-store.ts';
import { REQUESTS_AT_ONCE, type Objects } from './objects.ts';

/** What a job keeps beside its repository. */
export type Part = 'history' | 'baseline';

const namesIn = (folder: string) => (existsSync(folder) ? readdirSync(folder) : []);
const textOf = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8') : '');

export class JobCopy {
  readonly #objectFolder: string;
  readonly #paths: Record<Part, string>;

  constructor(
    private readonly objects: Objects,
    private readonly folder: JobFolder,
  ) {
    this.#objectFolder = join(folder.repository.path, 'objects');
    this.#paths = { history: folder.history.path, baseline: folder.baseline };
  }

  /** Fetches what the state names and this copy lacks. */
  async download(state: JobState): Promise<void> {
    const { repository, path } = this.folder;
    // Its time tells when the copy was last used.
    mkdirSync(path, { recursive: true });
    utimesSync(path, new Date(), new Date());
    const { packs = [], parts = {} } = state.stored ?? {};
    const head = state.kind === 'build' ? state.project.head : null;
    const missingPacks = () => {
      const here = new Set(this.#localPacks());
      return packs.filter((pack) => !here.has(pack));
    };
    const missingParts = () => Object.entries(parts).filter(([part, name]) => this.#isNewer(part, name));
    const isBehind = () => head !== null && textOf(join(repository.path, 'refs/heads/main')).trim() !== head;
    if (missingPacks().length + missingParts().length === 0 && !isBehind()) return;

    using _ = await this.#lock();
    await repository.ensure();
    await pMap(missingPacks(), (pack) => repository.addPack(this.objects.open(this.#packKey(pack))), {
      concurrency: 4,
    });
    for (const [part, name] of missingParts()) await this.#downloadPart(part as Part, name);
    if (head && isBehind()) await repository.moveMain(head);
  }

  /** Returns every pack here that the state does not name: another lane's step may have made it, and never committed. */
  async uploadPacks(named: () => Promise<Stored | undefined>): Promise<string[]> {
    await this.#packLooseObjects();
    const known = new Set((await named())?.packs);
    const packs = this.#localPacks().filter((pack) => !known.has(pack));
    const upload = (pack: string) =>
      this.objects.put(
        this.#packKey(pack),
        createReadStream(join(this.#objectFolder, `pack/pack-${pack}.pack`)),
      );
    await pMap(packs, upload, { concurrency: REQUESTS_AT_ONCE });
    return packs;
  }

  /** A version's name begins with its number, and ends in `none` once the part has been removed. */
  async uploadParts(changed: Part[], stored: Stored | undefined): Promise<Stored['parts']> {
    const parts: Stored['parts'] = {};
    for (const part of changed) {
      const [path, before] = [this.#paths[part], stored?.parts[part]];
      if (!before && !existsSync(path)) continue;
      const name = `${Number.parseInt(before ?? '0') + 1}-${existsSync(path) ? randomUUID() : 'none'}`;
      if (existsSync(path))
        await this.objects.put(
          this.#partKey(part, name),
          create({ cwd: this.folder.path, portable: true }, [basename(path)]),
        );
      parts[part] = name;
    }
    return parts;
  }

  /** They are only ever read from the store. */
  async uploadScreenshots(): Promise<void> {
    const { screenshots, id } = this.folder;
    if (namesIn(screenshots).length === 0) return;
    using _ = await this.#lock();
    for (const name of namesIn(screenshots).filter((one) => one.endsWith('.png'))) {
      const key = jobKey(id, 'result/reports/screenshots', name);
      await this.objects.put(key, createReadStream(join(screenshots, name)));
      await rm(join(screenshots, name));
    }
  }

  #localPacks(): string[] {
    return namesIn(join(this.#objectFolder, 'pack')).flatMap(
      (name) => /^pack-(\w+)\.idx$/.exec(name)?.[1] ?? [],
    );
  }

  /** Git looks in new packs for an object that has gone, so other steps can read on meanwhile. */
  async #packLooseObjects(): Promise<void> {
    using _ = await this.#lock();
    const loose = namesIn(this.#objectFolder)
      .filter((name) => /^[0-9a-f]{2}$/.test(name))
      .flatMap((first) => namesIn(join(this.#objectFolder, first)).map((rest) => `${first}/${rest}`))
      .filter((path) => /^\w\w\/[0-9a-f]{38}$/.test(path));
    if (loose.length === 0) return;
    const input = asLines(loose.map((path) => path.replace('/', '')));
    const target = join(this.#objectFolder, 'pack/pack');
    await this.folder.repository.git(['pack-objects', '--quiet', '--window=0', target], { input });
    await pMap(loose, (path) => rm(join(this.#objectFolder, path)), { concurrency: REQUESTS_AT_ONCE });
  }

  /** A step that read the state a moment earlier must not bring back an older version. */
  #isNewer(part: string, name: string): boolean {
    const here = textOf(this.#versionFile(part));
    return name !== here && Number.parseInt(name) >= Number.parseInt(here || '0');
  }

  async #downloadPart(part: Part, name: string): Promise<void> {
    const path = this.#paths[part];
    const draft = await mkdtemp(join(this.folder.path, 'part-'));
    try {
      if (!name.endsWith('none'))
        await pipeline(this.objects.open(this.#partKey(part, name)), extract({ cwd: draft, strict: true }));
      await syncTree(draft);
      if (part === 'history' || name.endsWith('none')) await removeTrees(path);
      if (!name.endsWith('none')) await rename(join(draft, basename(path)), path);
    } finally {
      await rm(draft, { recursive: true });
    }
    await writeAtomically(this.#versionFile(part), name);
  }

  #versionFile(part: string): string {
    return join(this.folder.path, `${part}.version`);
  }

  #packKey(pack: string): string {
    return jobKey(this.folder.id, 'packs', `${pack}.pack`);
  }

  #partKey(part: Part, name: string): string {
    return jobKey(this.folder.id, 'parts', `${part}-${name}.tar`);
  }

  #lock() {
    return lock(join(this.folder.path, 'copy.flock'));
  }
}
