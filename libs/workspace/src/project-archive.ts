// A project as a .tar.gz, as the CLI packs it or a user posts it.
import { describeSize, errorMessage, isProjectPath, limits, plural, type LeftOut } from '@crewline/contracts';
import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { create, extract, Header, Parser, Pax, type ReadEntry } from 'tar';
import { HISTORY_PATH } from './history/history.ts';

/** An upload that cannot be used; its message says why. */
export class BadUpload extends Error {
  constructor(
    message: string,
    readonly isTooLarge = false,
  ) {
    super(message);
  }
}

export const UNREADABLE_NAME = 'its name is not UTF-8';

const FILE_TYPES = ['File', 'OldFile', 'ContiguousFile', 'SymbolicLink', 'Link'];
const SOURCE_FOLDERS = ['.', 'src', 'lib', 'app', 'test', 'tests', 'public'];
const GIT_INDEX = '.git/index';
const BLOCK_BYTES = 512;

const relative = (path: string) => path.replace(/^(\.\/)+/, '');

/** Installed packages, and what macOS adds to an archive. */
export const isClutter = (path: string) => /(^|\/)(node_modules|__MACOSX|\._[^/]*)(\/|$)/.test(path);

/** The archive says, as those of `git archive` do, that each of its files is meant to be there. */
export async function packFiles(folder: string, paths: string[], history?: Buffer): Promise<Buffer> {
  // To tar, a name that begins with @ is another archive.
  const names = paths.map((path) => `./${path}`);
  async function* blocks() {
    yield new Pax({ comment: 'crewline' }, true).encode();
    if (history) yield* entryFor(`project/${HISTORY_PATH}`, history);
    yield* create({ cwd: folder, portable: true, prefix: 'project', strict: true }, names);
  }
  return pipeline(blocks, createGzip(), buffer);
}

function entryFor(path: string, content: Buffer): Buffer[] {
  const block = Buffer.alloc(BLOCK_BYTES);
  new Header({ path, type: 'File', mode: 0o644, size: content.length }).encode(block);
  return [block, content, Buffer.alloc((BLOCK_BYTES - (content.length % BLOCK_BYTES)) % BLOCK_BYTES)];
}

export interface Unpacked {
  files: string[];
  /** Links are not made, so nothing can be written through one, and each keeps its target as it is. */
  links: { path: string; target: string }[];
  leftOut: LeftOut[];
}

export class ProjectArchive {
  private constructor(
    private readonly file: string,
    /** 1 if one folder wraps the whole project. */
    private readonly strip: number,
    /** Git, or the CLI by git's rules, has chosen its files. */
    readonly isChosen: boolean,
    private readonly hasIndex: boolean,
    private readonly hasHistory: boolean,
  ) {}

  /** Checks an archive without unpacking it. */
  static async open(file: string): Promise<ProjectArchive> {
    const [tops, indexes] = [new Set<string>(), new Set<string>()];
    let [files, bytes, isChosen, hasHistory] = [0, 0, false, false];
    const parser = new Parser({ strict: true, maxDecompressionRatio: Infinity });
    parser.on('entry', (entry: ReadEntry) => {
      const { path, type, size } = entry;
      const isIndex = /^([^/]+\/)?\.git\/index$/.test(relative(path));
      const isFile = FILE_TYPES.includes(type) && isProjectPath(relative(path));
      isChosen ||= entry.globalExtended?.comment !== undefined;
      hasHistory ||= path.endsWith(HISTORY_PATH);
      bytes += size;
      if (isIndex) indexes.add(relative(path));
      if (isFile && (isChosen || !isClutter(path))) files++;
      if (isIndex || (isFile && !isClutter(path)))
        tops.add(path.includes('/') ? path.slice(0, path.indexOf('/')) : '.');
      if (path.startsWith('/') || path.split('/').includes('..')) {
        parser.abort(new BadUpload(`It holds ${JSON.stringify(path)}, which is outside the project.`));
      } else if (bytes > limits.unpackedBytes || files > limits.unpackedFiles) {
        const limit = `${describeSize(limits.unpackedBytes)} or ${plural(limits.unpackedFiles, 'file')}`;
        parser.abort(new BadUpload(`Unpacked, it is over the limit of ${limit}.`, true));
      }
      entry.resume();
    });
    await pipeline(createReadStream(file), parser).catch((error: unknown) => {
      throw error instanceof BadUpload
        ? error
        : new BadUpload(`It is not a whole .tar.gz (${errorMessage(error)}).`);
    });
    if (files === 0) throw new BadUpload('It holds no files.');
    const [top = '.'] = tops;
    const isWrapped = tops.size === 1 && !SOURCE_FOLDERS.includes(top);
    return new ProjectArchive(
      file,
      Number(isWrapped),
      isChosen,
      indexes.has(isWrapped ? `${top}/${GIT_INDEX}` : GIT_INDEX),
      hasHistory,
    );
  }

  /** Puts the index of the project's own repository into the folder and returns its path, if it has one. */
  async unpackIndex(folder: string): Promise<string | null> {
    if (!this.hasIndex) return null;
    await this.#extract(folder, (path, { type }) => path === GIT_INDEX && type === 'File');
    return `${folder}/${GIT_INDEX}`;
  }

  /** The history that the CLI has packed, if there is one. The folder is only a place to unpack it. */
  async readHistory(folder: string): Promise<Buffer | null> {
    if (!this.hasHistory) return null;
    await this.#extract(
      folder,
      (path, { type, size }) => path === HISTORY_PATH && type === 'File' && size <= limits.uploadBytes,
    );
    return readFile(`${folder}/${HISTORY_PATH}`).catch(() => null);
  }

  async unpack(folder: string, isWanted: (path: string) => boolean): Promise<Unpacked> {
    const unpacked: Unpacked = { files: [], links: [], leftOut: [] };
    const failed = await this.#extract(folder, (path, { type, linkpath = '' }) => {
      if (!FILE_TYPES.includes(type) || !isProjectPath(path) || !isWanted(path)) return false;
      if (path.includes('\ufffd')) unpacked.leftOut.push({ path, reason: UNREADABLE_NAME });
      else if (type === 'SymbolicLink') unpacked.links.push({ path, target: linkpath });
      else return unpacked.files.push(path) > 0;
      return false;
    });
    unpacked.leftOut.push(...[...failed].map((path) => ({ path, reason: 'it could not be unpacked' })));
    return { ...unpacked, files: [...new Set(unpacked.files)].filter((path) => !failed.has(path)) };
  }

  /** Returns the paths that could not be made. */
  async #extract(folder: string, filter: (path: string, entry: ReadEntry) => boolean): Promise<Set<string>> {
    const { file, strip } = this;
    const failed = new Set<string>();
    await extract({
      file,
      cwd: folder,
      strip,
      preserveOwner: false,
      maxDecompressionRatio: Infinity,
      filter: (path, entry) => filter(relative(path.split('/').slice(strip).join('/')), entry as ReadEntry),
      onwarn: (_code, _message, { entry }) => entry && failed.add(relative((entry as ReadEntry).path)),
    });
    return failed;
  }
}
