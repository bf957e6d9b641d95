import { readdir, realpath } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { ToolError } from '@crewline/contracts';
import { isInside, OUTPUT_PATH, realPath } from '@crewline/sandbox';
import type { OpenFolder } from '../files/open-folder.ts';
import { statsOf, withPlace, type FileContext } from '../files/place.ts';
import type { DesktopContext } from './context.ts';
import { Tree } from './tree.ts';
import { show } from './wording.ts';

/** Some disks ignore letter case and Unicode form, so a guard must too. */
const folded = (path: string) => path.normalize('NFC').toLowerCase();

/** A name as people read it: macOS puts a narrow no-break space into the names of screenshots. */
export const asTyped = (name: string) => name.normalize('NFC').replace(/[\u00a0\u202f]/g, ' ');

/** What one call may reach: the folder, less Crewline's own files in it. */
export class AllowedFolder extends Tree {
  readonly signal: AbortSignal;
  /** The journal, the data folder and `.env`, where they lie in the folder. Some may not exist. */
  readonly ownPaths: string[];
  readonly #context: DesktopContext;
  readonly #spellings = new Map<string, Map<string, string>>();

  private constructor(context: DesktopContext, ownPaths: string[]) {
    super(context.folder);
    this.signal = context.signal;
    this.ownPaths = ownPaths;
    this.#context = context;
  }

  static async of(context: DesktopContext): Promise<AllowedFolder> {
    const root = await realpath(context.folder).catch(() => {
      throw new ToolError('The folder cannot be opened. Ask the user whether it was moved or unmounted.');
    });
    const own = [context.journalFolder, ...context.sandbox.hidden]
      .flatMap((path) => [resolved(path), join(resolved(dirname(path)), basename(path))])
      .filter((path) => isInside(path, root))
      .map((path) => relative(root, path));
    if (own.includes(''))
      throw new ToolError("This is Crewline's data folder. Ask the user for another one.");
    return new AllowedFolder(context, [...new Set(own)]);
  }

  isOwn(path: string): boolean {
    return this.ownPaths.some((own) => isInside(folded(path), folded(own)));
  }

  holdsOwn(path: string): boolean {
    return this.ownPaths.some((own) => isInside(folded(own), folded(path)));
  }

  /** For the file tools. A person's names may hold line breaks, and their `.git` folders are theirs. */
  fileContext(keepsLastLink = false): FileContext {
    const check = (names: string[], shown: string) => {
      if (!this.isOwn(names.join('/'))) return;
      throw new ToolError(`${show(shown)} is one of Crewline's own files. Leave it alone.`);
    };
    const spell = (folder: OpenFolder, name: string) => this.#spell(folder, name);
    return { ...this.#context, pathRules: { refused: /\0|\p{Surrogate}/u, check, spell, keepsLastLink } };
  }

  /** Resolves a model's path, whether or not anything is there. */
  resolve(path: string, lastLink: 'follow' | 'keep'): Promise<string> {
    return withPlace(this.fileContext(lastLink === 'keep'), path, async ({ area, names }) => {
      if (area === 'output')
        throw new ToolError(`${OUTPUT_PATH} holds the output of commands. Use read_file.`);
      return names.join('/');
    });
  }

  /** The exact name wins. Each folder is listed once, however many paths a call names. */
  async #spell(folder: OpenFolder, name: string): Promise<string> {
    if (await statsOf(folder.entry(name))) return name;
    const { dev, ino } = await folder.handle.stat({ bigint: true });
    const spellings =
      this.#spellings.get(`${dev}:${ino}`) ??
      new Map((await readdir(folder.path)).map((held) => [asTyped(held), held]));
    this.#spellings.set(`${dev}:${ino}`, spellings);
    return spellings.get(asTyped(name)) ?? name;
  }
}

function resolved(path: string): string {
  return realPath(path) ?? join(resolved(dirname(path)), basename(path));
}
