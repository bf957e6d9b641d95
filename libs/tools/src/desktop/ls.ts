import { extname } from 'node:path';
import { describeSize, lsTool, ToolError } from '@crewline/contracts';
import type * as z from 'zod';
import { firstPage } from '../files/limits.ts';
import type { AllowedFolder } from './allowed-folder.ts';
import { nothingAt, select, type Item } from './select.ts';
import { pathIn } from './tree.ts';
import { reasonFor, show, tally } from './wording.ts';

const PAGE_ENTRIES = 100;
const SUMMARISED_TYPES = 12;

export async function list(
  allowed: AllowedFolder,
  input: z.output<typeof lsTool.arguments>,
): Promise<string> {
  const { path = '.', offset = 0 } = input;
  const { items, unreadable } = await listed(allowed, path);
  const note =
    unreadable > 0 ? [`[${unreadable} more have names that are not UTF-8. Only bash reaches them.]`] : [];
  if (items.length + unreadable === 0) return `The folder ${show(path)} is empty.`;
  if (offset > 0 && offset >= items.length) {
    throw new ToolError(`${show(path)} has only ${items.length} entries. Use a smaller offset.`);
  }

  const isFolder = ({ entry }: Item) => Number(entry.kind === 'folder');
  const described: string[] = [];
  for (const item of items
    .toSorted((a, b) => isFolder(b) - isFolder(a))
    .slice(offset, offset + PAGE_ENTRIES)) {
    described.push(await describe(allowed, item));
  }
  const page = firstPage(described);
  const end = offset + page.length;
  const lines = [`${show(path)}: ${tally(items.map(({ entry }) => entry))}`, ...page, ...note];
  if (end < items.length) {
    lines.push(
      `[Entries ${offset + 1}-${end} of ${items.length}. Go on with offset=${end}, or narrow with a glob in path. mv, cp and rm take globs too.]`,
      ...commonTypes(items),
    );
  }
  return lines.join('\n');
}

async function listed(
  allowed: AllowedFolder,
  pattern: string,
): Promise<{ items: Item[]; unreadable: number }> {
  const { items, isGlob } = await select(allowed, pattern);
  if (items.length === 0) throw new ToolError(`${nothingAt(pattern)}.`);
  const folder = isGlob ? null : await allowed.resolve(pattern, 'follow');
  if (folder === null || (await allowed.entry(folder))?.kind !== 'folder') return { items, unreadable: 0 };

  const paths = (await allowed.names(folder))
    .map((name) => pathIn(folder, name))
    .filter((path) => !allowed.isOwn(path));
  const held: Item[] = [];
  for (const path of paths) {
    const entry = await allowed.entry(path);
    if (entry) held.push({ path, entry });
  }
  return { items: held, unreadable: paths.length - held.length };
}

async function describe(allowed: AllowedFolder, { path, entry }: Item): Promise<string> {
  if (entry.kind === 'file') {
    // Swedish dates are ISO dates, here in the machine's time zone.
    const day = new Date(entry.modified / 1000).toLocaleDateString('sv-SE');
    return `${show(path)} (${describeSize(entry.size)}, ${day})`;
  }
  if (entry.kind !== 'folder') return `${show(path)} (${entry.kind})`;
  await allowed.pause(allowed.signal);
  const holds = await allowed
    .names(path)
    .then(({ length }) => (length ? `holds ${length}` : 'empty'), reasonFor);
  return `${show(`${path}/`)} (${holds})`;
}

function commonTypes(items: Item[]): string[] {
  const counts = new Map<string, number>();
  for (const { path, entry } of items) {
    const type = entry.kind === 'file' && extname(path);
    if (type) counts.set(type, (counts.get(type) ?? 0) + 1);
  }
  const common = [...counts].sort(([, a], [, b]) => b - a).slice(0, SUMMARISED_TYPES);
  const text = common.map(([type, count]) => `${count} ${show(`*${type}`)}`).join(', ');
  return text ? [`[Most common: ${text}]`] : [];
}
