import { basename } from 'node:path';
import { ToolError } from '@crewline/contracts';
import { isInside } from '@crewline/sandbox';
import { checksum, type Entry } from './entry.ts';
import type { Plan, Step } from './journal.ts';
import { asTyped, type AllowedFolder } from './allowed-folder.ts';
import { assertFewEnough, listOf, nothingAt, select, withContents, type Item } from './select.ts';
import { ancestorsOf, parentOf, pathIn } from './tree.ts';
import { reasonFor, show, TAKEN } from './wording.ts';

/** Planning only looks, so a preview and a call share it. */
export type Intent = Pick<Plan, 'steps' | 'refusals'>;
type Paths = string | string[];

export async function planMkdir(allowed: AllowedFolder, { path }: { path: Paths }): Promise<Intent> {
  const steps = new Map<string, Step>();
  for (const wanted of await listOf(allowed, path)) {
    const folder = await destination(allowed, wanted);
    for (const step of await missingFolders(allowed, folder)) steps.set(step.path, step);
  }
  return { steps: [...steps.values()], refusals: [] };
}

export async function planRm(allowed: AllowedFolder, { path }: { path: Paths }): Promise<Intent> {
  const { items, refusals } = await sources(allowed, path);
  const all: Item[] = [];
  for (const item of items.toReversed()) await withContents(allowed, item, all);
  return { steps: all.reverse().map((item) => ({ type: 'remove', ...item })), refusals };
}

export function planMv(allowed: AllowedFolder, input: { src: Paths; dst: string }): Promise<Intent> {
  return planTransfer(allowed, input, async ({ path, entry }, to) => [
    { type: 'move', from: path, path: to, entry },
  ]);
}

export async function planCp(allowed: AllowedFolder, input: { src: Paths; dst: string }): Promise<Intent> {
  const { uid, gid } = await newFolder(allowed);
  return planTransfer(allowed, input, async (item, to) => {
    const steps: Step[] = [];
    for (const { path, entry } of await withContents(allowed, item)) {
      await allowed.pause(allowed.signal);
      const mode = (entry.mode & 0o777) | (entry.kind === 'folder' ? 0o700 : 0);
      steps.push({
        type: 'create',
        from: path,
        path: to + path.slice(item.path.length),
        entry: { ...entry, mode, uid, gid },
        checksum: entry.kind === 'file' ? await checksum(await allowed.at(path), allowed.signal) : undefined,
      });
    }
    return steps;
  });
}

async function planTransfer(
  allowed: AllowedFolder,
  { src, dst }: { src: Paths; dst: string },
  stepsFor: (item: Item, to: string) => Promise<Step[]>,
): Promise<Intent> {
  const target = await destination(allowed, dst);
  const { items, refusals, isMany } = await sources(allowed, src, target);
  const isFolder = (await allowed.entry(target))?.kind === 'folder';
  const goesInside = isFolder || isMany || dst.endsWith('/');
  const folder = goesInside ? target : parentOf(target);
  const preparation = await missingFolders(allowed, folder);
  const taken = new Set(preparation.length > 0 ? [] : (await allowed.names(folder)).map(asTyped));

  const groups: Step[][] = [];
  let count = 0;
  for (const item of items) {
    await allowed.pause(allowed.signal);
    const to = goesInside ? pathIn(folder, basename(item.path)) : target;
    const refuse = (why: string) => refusals.push(`${show(item.path)} → ${show(to)}: ${why}`);
    if (to === item.path) refuse('it is there already');
    else if (isInside(to, item.path)) refuse('it cannot go inside itself');
    else if (allowed.holdsOwn(to)) refuse('Crewline keeps that name for its own files');
    else if (taken.has(asTyped(basename(to))) || (await allowed.entry(to)))
      refuse(`${TAKEN}; choose another name`);
    else {
      const steps = await stepsFor(item, to).catch((error: unknown) => void refuse(reasonFor(error)));
      if (!steps) continue;
      assertFewEnough((count += steps.length));
      taken.add(asTyped(basename(to)));
      groups.push(steps);
    }
  }
  return { steps: groups.length > 0 ? [...preparation, ...groups.flat()] : [], refusals };
}

/** A link to a folder stands for that folder. Any other link is a name that is taken. */
async function destination(allowed: AllowedFolder, path: string): Promise<string> {
  if (path === '') throw new ToolError('The path is empty. Write . for the folder itself.');
  await allowed.pause(allowed.signal);
  const followed = await allowed.resolve(path, 'follow');
  return (await allowed.entry(followed))?.kind === 'folder' ? followed : allowed.resolve(path, 'keep');
}

/** What the patterns select, less what lies in another selected folder. A glob passes over the `target`. */
async function sources(allowed: AllowedFolder, patterns: Paths, target = '') {
  const selected = new Map<string, Item>();
  const refusals: string[] = [];
  const list = await listOf(allowed, patterns);
  let isMany = list.length > 1;
  for (const pattern of list) {
    const { items, isGlob } = await select(allowed, pattern);
    const wanted = items.filter(({ path }) => !isGlob || !isInside(target, path));
    isMany ||= isGlob;
    if (wanted.length === 0) refusals.push(nothingAt(pattern));
    for (const item of wanted) {
      if (item.path === '')
        throw new ToolError('That is the whole folder. Name what is in it, or use a glob.');
      if (allowed.holdsOwn(item.path)) refusals.push(`${show(item.path)}: it holds Crewline's own files`);
      else assertFewEnough(selected.set(item.path, item).size);
    }
  }
  const items = [...selected.values()].filter(
    ({ path }) => !ancestorsOf(path).some((above) => selected.has(above)),
  );
  return { items, refusals, isMany };
}

async function missingFolders(allowed: AllowedFolder, folder: string): Promise<Step[]> {
  const steps: Step[] = [];
  for (const path of [...ancestorsOf(folder), folder]) {
    const kind = (await allowed.entry(path))?.kind;
    if (!kind) steps.push({ type: 'create', path, entry: await newFolder(allowed) });
    else if (kind !== 'folder')
      throw new ToolError(`${show(path)} is a ${kind}, not a folder. Use another name.`);
  }
  return steps;
}

/** It belongs to the owner of the user's folder, and is no more open than that. */
async function newFolder(allowed: AllowedFolder): Promise<Entry> {
  const { uid, gid, mode } = await (await allowed.folder('')).handle.stat();
  const now = Date.now() * 1000;
  return { kind: 'folder', size: 0, mode: (mode & 0o2775) | 0o700, uid, gid, accessed: now, modified: now };
}
