import type { Dirent } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { implementTool } from '@crewline/agent';
import { describeSize, listDirectoryTool } from '@crewline/contracts';
import { firstPage, limits } from './limits.ts';
import type { OpenFolder } from './open-folder.ts';
import { assertFolder, statsOf, withPlace, type FileContext } from './place.ts';

export const listDirectory = implementTool(
  listDirectoryTool,
  ({ directory_path = '.' }, context: FileContext) =>
    withPlace(context, directory_path, async (place) => {
      assertFolder(place);
      const entries = (await readdir(place.folder.path, { withFileTypes: true }))
        .filter(({ name }) => name !== '.git')
        .toSorted((a, b) => Number(b.isDirectory()) - Number(a.isDirectory()) || (a.name < b.name ? -1 : 1));
      if (entries.length === 0) return `The folder ${place.shown} is empty.`;

      const described = entries.slice(0, limits.listedNames).map((entry) => describe(entry, place.folder));
      const lines = firstPage(await Promise.all(described));
      const leftOut = entries.length - lines.length;
      if (leftOut > 0) lines.push(`[${leftOut} more left out. Find them by name with search_files.]`);
      return lines.join('\n');
    }),
);

async function describe(entry: Dirent, folder: OpenFolder): Promise<string> {
  if (entry.isDirectory()) return `${entry.name}/`;
  if (entry.isSymbolicLink()) return `${entry.name} (link)`;
  const stats = await statsOf(folder.entry(entry.name));
  return `${entry.name} (${stats?.isFile() ? describeSize(stats.size) : 'special file'})`;
}
