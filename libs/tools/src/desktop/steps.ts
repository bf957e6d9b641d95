import { renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import { errorCode } from '@crewline/contracts';
import { checksum, entryAt, isUnchanged, type Entry } from './entry.ts';
import { flushFolder, type CallRecord, type Step } from './journal.ts';
import { areHardLinks, clearPlaceholder, discard, putCopy, renameWithoutReplacing } from './put.ts';
import { parentOf, pathIn, type Tree } from './tree.ts';
import { CHANGED, GONE, Obstacle, ONLY_COPY, reasonFor, show, TAKEN } from './wording.ts';

/** `already`: the disk was as the step would leave it. */
export type Outcome = { kind: 'done' | 'already' } | { kind: 'blocked'; why: string };

/** What a step works with. Each function below says whether it changed anything, or throws why it cannot. */
interface StepContext {
  tree: Tree;
  /** A name beside the step's path, the same in every attempt. */
  draft: string;
  archive: string;
  signal?: AbortSignal;
}

type Of<Type extends Step['type']> = Extract<Step, { type: Type }>;

/** Takes a step forward or back from wherever a kill may have left it. */
export async function takeStep(
  direction: 'forward' | 'back',
  {
    tree,
    record,
    index,
    step,
    signal,
  }: { tree: Tree; record: CallRecord; index: number; step: Step; signal?: AbortSignal },
): Promise<Outcome> {
  await tree.pause(signal);
  const draft = pathIn(parentOf(step.path), `.crewline-draft-${basename(record.folder)}-${index}`);
  const context = { tree, draft, archive: join(record.folder, `removed-${index}`), signal };
  try {
    if (step.type !== 'move') await clearLeftovers(context, step);
    const hasActed = await (direction === 'forward' ? forward(context, step) : back(context, step));
    return { kind: hasActed ? 'done' : 'already' };
  } catch (error) {
    signal?.throwIfAborted();
    return { kind: 'blocked', why: reasonFor(error) };
  } finally {
    if (step.entry.kind === 'folder') await tree.close();
  }
}

export function describeStep(step: Step): string {
  const name = (path: string) => show(step.entry.kind === 'folder' ? `${path}/` : path);
  if (step.type === 'remove') return `remove ${name(step.path)}`;
  if (step.from === undefined) return `create ${name(step.path)}`;
  return `${step.type === 'move' ? 'move' : 'copy'} ${name(step.from)} → ${name(step.path)}`;
}

function forward(context: StepContext, step: Step): Promise<boolean> {
  if (step.type === 'move') return move(context, step.from, step.path, step.entry);
  return step.type === 'create' ? create(context, step) : remove(context, step);
}

function back(context: StepContext, step: Step): Promise<boolean> {
  if (step.type === 'move') return move(context, step.path, step.from, step.entry);
  return step.type === 'create' ? uncreate(context, step) : restore(context, step);
}

async function clearLeftovers(
  { tree, draft, archive }: StepContext,
  { type, path, entry }: Step,
): Promise<void> {
  const draftAt = await tree.find(draft);
  if (draftAt !== null && entryAt(draftAt)) {
    const to = await tree.at(path);
    clearPlaceholder(to, entry);
    // A copy gets its time last. One that is whole may have outlived its original, so it takes its name.
    const isWholeCopy = type === 'create' && entry.kind === 'file' && isUnchanged(entryAt(draftAt), entry);
    if (isWholeCopy && !entryAt(to)) renameWithoutReplacing(draftAt, to, entry);
    discard(draftAt);
  }
  if (type !== 'remove') return;
  discard(`${archive}.draft`);
  clearPlaceholder(archive, entry);
  if (entryAt(archive)) clearPlaceholder(await tree.find(path), entry);
}

async function move({ tree }: StepContext, from: string, to: string, entry: Entry): Promise<boolean> {
  const [source, target] = [await tree.find(from), await tree.find(to)];
  if (source !== null && target !== null && entryAt(source) && entryAt(target)) {
    if (areHardLinks(source, target)) {
      discard(source);
      return true;
    }
    clearPlaceholder(source, entry);
    clearPlaceholder(target, entry);
  }
  const now = await tree.entry(from);
  if (!now && isUnchanged(await tree.entry(to), entry)) return false;
  if (!isUnchanged(now, entry)) throw new Obstacle(now ? CHANGED : GONE);
  renameWithoutReplacing(await tree.at(from), await tree.makeWayTo(to), entry);
  return true;
}

async function isAsCreated(tree: Tree, step: Of<'create'>): Promise<boolean> {
  const now = await tree.entry(step.path);
  if (!isUnchanged(now, step.entry)) return false;
  if (now?.kind !== 'file') return true;
  return now.mode === step.entry.mode && step.checksum === (await checksum(await tree.at(step.path)));
}

async function create({ tree, draft, signal }: StepContext, step: Of<'create'>): Promise<boolean> {
  if (await isAsCreated(tree, step)) return false;
  const from = step.from === undefined ? null : await tree.at(step.from);
  if (from !== null && !isUnchanged(entryAt(from), step.entry)) throw new Obstacle(CHANGED);
  await putCopy(step.entry, { from, draft: await tree.at(draft), to: await tree.at(step.path) }, signal);
  return true;
}

async function uncreate({ tree }: StepContext, step: Of<'create'>): Promise<boolean> {
  if (!(await tree.entry(step.path))) return false;
  if (!(await isAsCreated(tree, step))) throw new Obstacle(CHANGED);
  const copy = await tree.at(step.path);
  if (step.from !== undefined && !(await hasOriginal(tree, step.from, step))) throw new Obstacle(ONLY_COPY);
  // Comparing large files takes long enough for someone to save this one meanwhile.
  if (!isUnchanged(entryAt(copy), step.entry)) throw new Obstacle(CHANGED);
  discard(copy);
  return true;
}

/** Bytes are compared, since an edit can keep a file's size and time. A link to the copy is no original. */
async function hasOriginal(tree: Tree, from: string, step: Of<'create'>): Promise<boolean> {
  const original = await tree.entry(from);
  if (original?.kind !== 'file' || step.entry.kind !== 'file') return isUnchanged(original, step.entry);
  const path = await tree.at(from);
  return (await checksum(path)) === step.checksum && isUnchanged(entryAt(path), original);
}

/** A folder is empty by now, and the plan holds all there is to know about it. */
async function remove(
  { tree, archive, signal }: StepContext,
  { path, entry }: Of<'remove'>,
): Promise<boolean> {
  const now = await tree.entry(path);
  if (!isUnchanged(now, entry)) {
    if (entry.kind === 'folder' ? !now : entryAt(archive)) return false;
    throw new Obstacle(now ? CHANGED : GONE);
  }
  const from = await tree.at(path);
  if (entry.kind === 'folder') {
    discard(from);
    return true;
  }
  if (onOneDisk(() => renameSync(from, archive))) return true;

  discard(archive);
  await putCopy(entry, { from, draft: `${archive}.draft`, to: archive }, signal);
  await flushFolder(join(archive, '..'));
  if (!isUnchanged(entryAt(from), entry)) throw new Obstacle(CHANGED);
  discard(from);
  return true;
}

async function restore(
  { tree, draft, archive }: StepContext,
  { path, entry }: Of<'remove'>,
): Promise<boolean> {
  const now = await tree.entry(path);
  const isArchived = entryAt(archive) !== null;
  if (isUnchanged(now, entry)) {
    const mustCompare = isArchived && entry.kind === 'file';
    if (mustCompare && (await checksum(archive)) !== (await checksum(await tree.at(path))))
      throw new Obstacle(TAKEN);
    discard(archive);
    return false;
  }
  if (!isArchived && entry.kind !== 'folder') throw new Obstacle(GONE);
  if (now) throw new Obstacle(isArchived ? `${TAKEN}; the removed one stays in the journal` : TAKEN);

  const to = await tree.makeWayTo(path);
  if (isArchived && onOneDisk(() => renameWithoutReplacing(archive, to, entry))) return true;
  await putCopy(entry, { from: archive, draft: await tree.at(draft), to });
  await (await tree.folder(parentOf(path))).handle.sync();
  discard(archive);
  return true;
}

/** False if the rename would cross file systems. */
function onOneDisk(rename: () => void): boolean {
  try {
    rename();
    return true;
  } catch (error) {
    if (errorCode(error) === 'EXDEV') return false;
    throw error;
  }
}
