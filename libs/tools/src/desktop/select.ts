import { describeCount, ToolError } from '@crewline/contracts';
import picomatch from 'picomatch';
import * as z from 'zod';
import type { Entry } from './entry.ts';
import { asTyped, type AllowedFolder } from './allowed-folder.ts';
import { pathIn } from './tree.ts';
import { reasonFor, show } from './wording.ts';

/** For one call. docs/desktop.md states both. */
const MAX_ENTRIES = 200_000;
const MAX_STARS = 6;

const GLOB = /[*?[{]/;

export interface Item {
  path: string;
  entry: Entry;
}

export function assertFewEnough(count: number): void {
  if (count <= MAX_ENTRIES) return;
  throw new ToolError(`That is more than ${describeCount(MAX_ENTRIES)} entries. Take a part at a time.`);
}

/** Providers that take no union are shown a string, so a list may come as JSON text. */
export async function listOf(allowed: AllowedFolder, paths: string | string[]): Promise<string[]> {
  if (typeof paths !== 'string') return paths;
  if (!/^\[\s*"/.test(paths) || (await allowed.names('')).includes(paths)) return [paths];
  try {
    return z.array(z.string()).parse(JSON.parse(paths));
  } catch {
    return [paths];
  }
}

/** What has exactly this path or, failing that, what it matches as a glob. A last link is not followed. */
export async function select(
  allowed: AllowedFolder,
  pattern: string,
): Promise<{ items: Item[]; isGlob: boolean }> {
  await allowed.pause(allowed.signal);
  const path = await allowed.resolve(pattern, 'keep');
  const entry = await allowed.entry(path);
  if (entry) return { items: [{ path, entry }], isGlob: false };
  if (!GLOB.test(path)) return { items: [], isGlob: false };

  const found = new Map<string, Entry>();
  const visited = new Set<string>();
  const segments = path.split('/');
  const matchers = segments.map(matcher);
  const existingNames = new Set<number>();

  async function visit(folder: string, depth: number): Promise<void> {
    const [segment, matches] = [segments[depth], matchers[depth]];
    if (segment === undefined || !matches || visited.has(`${depth}/${folder}`)) return;
    assertFewEnough(visited.add(`${depth}/${folder}`).size);
    await allowed.pause(allowed.signal);
    const names = await allowed.names(folder).catch((error: unknown) => void reasonFor(error));
    const exact = names?.filter((name) => asTyped(name) === asTyped(segment)) ?? [];
    if (exact.length > 0 && /^[^*?]*[[{][^*?]*$/.test(segment)) existingNames.add(depth);
    const isDeep = segment === '**' && exact.length === 0;
    if (isDeep) await visit(folder, depth + 1);
    for (const name of exact.length > 0 ? exact : (names?.filter(matches) ?? [])) {
      const child = pathIn(folder, name);
      const held = allowed.isOwn(child) ? null : await allowed.entry(child);
      if (held && depth === segments.length - 1) assertFewEnough(found.set(child, held).size);
      if (held?.kind === 'folder') await visit(child, isDeep ? depth : depth + 1);
    }
  }

  await visit('', 0);
  // A name such as [id].txt that one folder has is no set of letters in the others.
  if (existingNames.size > 0) {
    for (const depth of existingNames) matchers[depth] = () => false;
    found.clear();
    visited.clear();
    await visit('', 0);
  }
  const items = [...found]
    .map(([match, held]) => ({ path: match, entry: held }))
    .filter((item) => !pattern.endsWith('/') || item.entry.kind === 'folder');
  return { items, isGlob: true };
}

function matcher(segment: string): (name: string) => boolean {
  if (!GLOB.test(segment)) return () => false;
  if (segment.split(/\*+/).length - 1 > MAX_STARS) {
    throw new ToolError(`${show(segment)} has more than ${MAX_STARS} stars. Use a simpler glob, or a list.`);
  }
  // Names such as "report (1).pdf" are common, and picomatch would read these signs as a regex does.
  const glob = asTyped(segment).replace(/\\.|[()|+"]/gs, (sign) => (sign.length > 1 ? sign : `\\${sign}`));
  const regex = picomatch.makeRe(glob, {
    nonegate: true,
    noextglob: true,
    fastpaths: false,
    posix: true,
    flags: 's',
  });
  return (name) => regex.test(asTyped(name));
}

export function nothingAt(pattern: string): string {
  return `${show(pattern)}: nothing has that name${GLOB.test(pattern) ? ' or matches it' : ''}; look with ls`;
}

/** An item and all that it holds, each folder before its contents. */
export async function withContents(allowed: AllowedFolder, item: Item, items: Item[] = []): Promise<Item[]> {
  assertFewEnough(items.push(item));
  if (item.entry.kind !== 'folder') return items;
  await allowed.pause(allowed.signal);
  for (const name of await allowed.names(item.path)) {
    const path = pathIn(item.path, name);
    const entry = await allowed.entry(path);
    if (!entry)
      throw new ToolError(`${show(path)} has just gone, or its name is not UTF-8. Try again, or use bash.`);
    await withContents(allowed, { path, entry }, items);
  }
  return items;
}
