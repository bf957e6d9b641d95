import type { Stats } from 'node:fs';
import { lstat, readlink } from 'node:fs/promises';
import { errorCode, ToolError } from '@crewline/contracts';
import { OUTPUT_PATH } from '@crewline/sandbox';
import type { ToolContext } from '../tool-context.ts';
import { unlessMissing } from '../unless-missing.ts';
import { limits } from './limits.ts';
import { OpenFolder } from './open-folder.ts';

export type FileContext = Pick<ToolContext, 'folder' | 'outputFolder' | 'signal'> & { pathRules?: PathRules };

/** What differs between kinds of folder. No rule can let a path lead outside. */
export interface PathRules {
  /** Characters that no path may hold. */
  refused: RegExp;
  /** Throws a ToolError if these names, counted from the root, are off limits. */
  check(names: string[], shown: string): void;
  /** The name under which the folder holds what the model calls `name`. */
  spell?(folder: OpenFolder, name: string): Promise<string>;
  /** A link at the end of the path is then the place itself, of the kind `file`. */
  keepsLastLink?: boolean;
}

const projectRules: PathRules = {
  refused: /[\p{Control}\p{Surrogate}]/u,
  check(names, shown) {
    if (names.at(-1)?.toLowerCase() === '.git') {
      throw new ToolError(`${shown} is part of git's own files, which are kept for you. Leave .git alone.`);
    }
  },
};

const workspacePrefix = /^\/+workspace(?=\/|$)/;
const MAX_LINKS = 40;
const MAX_NAME_BYTES = 255;

/** Where a model's path leads, once its links are followed. */
export type Place = {
  /** The path as the model gave it, for messages. */
  shown: string;
  area: 'workspace' | 'output';
  root: OpenFolder;
  /** The names from the root to the place. None is a link. */
  names: string[];
  /** The place itself if it is a folder, else the deepest folder on the way that exists. */
  folder: OpenFolder;
} & (
  | { kind: 'folder' }
  | { kind: 'file'; name: string; stats: Stats }
  | { kind: 'missing'; missingNames: string[] }
);

/**
 * Resolves a path one name at a time, never letting the system follow a link, and holds its folders
 * open while `use` runs. File-system errors that a model can cause come out as ToolErrors.
 */
export async function withPlace<Result>(
  context: FileContext,
  path: string,
  use: (place: Place) => Promise<Result>,
): Promise<Result> {
  const rules = context.pathRules ?? projectRules;
  const names = splitPath(path, rules);
  const area = names[0] === OUTPUT_PATH ? 'output' : 'workspace';
  const root = await OpenFolder.root(area === 'output' ? context.outputFolder : context.folder).catch(
    (error: unknown) => {
      if (area === 'workspace' || errorCode(error) !== 'ENOENT') throw error;
      throw new ToolError('No command output has been kept. Run the command again.');
    },
  );
  const trail = [root];
  const shown = path || '.';
  try {
    return await use(
      await walk({ shown, area, root }, area === 'output' ? names.slice(1) : names, trail, rules),
    );
  } catch (error) {
    const problem = problems[errorCode(error) ?? ''];
    throw problem ? new ToolError(`${shown} ${problem}`) : error;
  } finally {
    await Promise.all(trail.map((folder) => folder.handle.close()));
  }
}

const changed = 'changed while it was being used. Try again.';
const forbidden = 'is closed by its permissions, or by those of its folder. Change them with chmod.';
const problems: Record<string, string> = {
  EACCES: forbidden,
  EPERM: forbidden,
  ENAMETOOLONG: 'is too long a name. Use a shorter one.',
  EILSEQ: 'has characters that this file system refuses. Use a simpler name.',
  ...Object.fromEntries(
    ['ENOENT', 'ENOTDIR', 'EISDIR', 'ELOOP', 'EEXIST', 'EINVAL', 'ENXIO'].map((code) => [code, changed]),
  ),
};

function splitPath(path: string, rules: PathRules): string[] {
  if (Buffer.byteLength(path) > limits.pathBytes) {
    throw new ToolError(`The path is longer than ${limits.pathBytes} bytes. Use a shorter one.`);
  }
  if (rules.refused.test(path)) {
    throw new ToolError('The path holds a control character, such as NUL or a line break. Remove it.');
  }
  const isAbsolute = /^(\/|~(\/|$)|[a-z]:[\\/])/i.test(path);
  if (isAbsolute && !workspacePrefix.test(path)) throw outside(path);
  return namesOf(path);
}

function namesOf(path: string): string[] {
  return path
    .replace(workspacePrefix, '')
    .split('/')
    .filter((name) => name !== '' && name !== '.');
}

function outside(shown: string): ToolError {
  return new ToolError(`${shown} leads outside the workspace. Use a path inside it, such as src/main.js.`);
}

function checkName(name: string, shown: string): void {
  if (Buffer.byteLength(name) > MAX_NAME_BYTES) {
    throw new ToolError(`A name in ${shown} is longer than ${MAX_NAME_BYTES} bytes. Use a shorter one.`);
  }
}

/** `trail` holds the open folders from the root down, for the caller to close. */
async function walk(
  start: Pick<Place, 'shown' | 'area' | 'root'>,
  ahead: string[],
  trail: OpenFolder[],
  rules: PathRules,
): Promise<Place> {
  const { shown, root } = start;
  const names: string[] = [];
  const here = () => trail.at(-1) ?? root;
  const missingNames = () => names.slice(trail.length - 1);
  const goUp = async () => {
    if (names.pop() === undefined) throw outside(shown);
    if (trail.length > names.length + 1) await trail.pop()?.handle.close();
  };

  let links = 0;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    if (name === '..') {
      await goUp();
      continue;
    }
    checkName(name, shown);
    rules.check([...names, name], shown);
    if (rules.spell && missingNames().length === 0) name = await rules.spell(here(), name);
    const stats = missingNames().length > 0 ? null : await statsOf(here().entry(name));
    if (stats?.isSymbolicLink() && !(rules.keepsLastLink && ahead.length === 0)) {
      if (++links > MAX_LINKS) throw new ToolError(`${shown} is a loop of links. Remove the link with rm.`);
      const target = await readlink(here().entry(name));
      if (target.startsWith('/')) {
        if (!workspacePrefix.test(target)) throw outside(shown);
        while (names.length > 0) await goUp();
      }
      ahead.unshift(...namesOf(target));
      continue;
    }
    names.push(name);
    if (stats?.isDirectory()) trail.push(await here().child(name));
    else if (stats && ahead.length > 0) {
      throw new ToolError(`${names.join('/')} is a file, so ${shown} cannot lie in it. Use another path.`);
    } else if (stats) return { ...start, names, folder: here(), kind: 'file', name, stats };
  }
  const reached = { ...start, names, folder: here() };
  return missingNames().length > 0
    ? { ...reached, kind: 'missing', missingNames: missingNames() }
    : { ...reached, kind: 'folder' };
}

export const statsOf = (path: string): Promise<Stats | null> => unlessMissing(lstat(path));

export function notFound({ shown }: Place): ToolError {
  return new ToolError(`${shown} does not exist. See what does with list_directory or search_files.`);
}

export function assertFolder(place: Place): void {
  if (place.kind === 'missing') throw notFound(place);
  if (place.kind === 'file') throw new ToolError(`${place.shown} is a file, not a folder. Use read_file.`);
}
