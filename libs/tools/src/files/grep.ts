import { implementTool } from '@crewline/agent';
import { grepInFileTool, ToolError } from '@crewline/contracts';
import type { FileHandle } from 'node:fs/promises';
import { firstPage, limits } from './limits.ts';
import { showHits, type Hits } from './matching-lines.ts';
import { withPlace, type FileContext, type Place } from './place.ts';
import {
  checkPattern,
  ripgrep,
  selectFiles,
  skippedFilesNote,
  unignoredFiles,
  unlessRefused,
} from './ripgrep.ts';
import { openFile, withTextFile } from './text-file.ts';

export const grepInFile = implementTool(grepInFileTool, ({ file_path, search_term }, context: FileContext) =>
  withPlace(context, file_path, async (place) => {
    checkPattern(search_term);
    // Models send code such as add(a, b) as often as a regex, so a line may match either way.
    const asText = `--regexp=${search_term.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&')}`;
    const asRegex = `--regexp=${search_term}`;
    const { problem } = await ripgrep(['--crlf', asRegex, '/dev/null'], context);
    const query = ['--crlf', '--smart-case', asText, ...(problem ? [] : [asRegex])];

    const { matches, hasEscapes } =
      place.kind === 'folder'
        ? await grepFolder(place, query, context)
        : await withTextFile(place, limits.readBytes, (handle) =>
            grepFiles([{ label: '', handle }], query, context),
          );
    if (matches.length === 0 && problem) {
      const reason = /^error: (.*)/m.exec(problem)?.[1] ?? 'it is too large, or spans lines';
      throw new ToolError(
        `No line holds that text, and it is not a valid regex: ${reason}. Fix it, or search for a plain word.`,
      );
    }
    if (matches.length === 0) {
      return `No line in ${place.shown} matches.${place.kind === 'folder' ? ` ${skippedFilesNote}` : ''}`;
    }
    const lines = firstPage(matches.slice(0, limits.matches));
    if (lines.length < matches.length) lines.push('[More lines match. Narrow the search term or the path.]');
    if (hasEscapes) lines.push('[\\xNN stands for a byte of a file whose encoding is not UTF-8 or UTF-16.]');
    return lines.join('\n');
  }),
);

interface OpenFile {
  label: string;
  handle: FileHandle;
}

interface Found {
  matches: string[];
  hasEscapes: boolean;
}

/** The walk only proposes files. The lines that are shown come from files that we opened ourselves. */
async function grepFolder(place: Place, query: string[], context: FileContext): Promise<Found> {
  const [matching, unignored] = await Promise.all([
    selectFiles(place, [...query, '--files-with-matches', `--max-filesize=${limits.readBytes}`], context),
    unignoredFiles(place, context),
  ]);
  const paths = matching.filter((path) => unignored.has(path));
  const files: OpenFile[] = [];
  try {
    for (const path of paths) {
      const handle = await unlessRefused(withPlace(context, path, openFile));
      if (handle && files.push({ label: `${path}:`, handle }) > limits.matches) break;
    }
    return await grepFiles(files, query, context);
  } finally {
    await Promise.all(files.map(({ handle }) => handle.close()));
  }
}

async function grepFiles(files: OpenFile[], query: string[], { signal }: FileContext): Promise<Found> {
  const found: Found = { matches: [], hasEscapes: false };
  if (files.length === 0) return found;
  const hitsByPath = new Map(files.map((_, index): [string, Hits] => [`/dev/fd/${index + 3}`, new Map()]));
  const { output } = await ripgrep(
    [
      ...query,
      '--threads=1',
      '--text',
      '--with-filename',
      '--line-number',
      '--column',
      `--max-count=${limits.matches + 1}`,
      '--max-columns=1',
      ...hitsByPath.keys(),
    ],
    { files: files.map(({ handle }) => handle), signal },
  );
  for (const row of output.split('\n')) {
    const [path = '', line, column] = row.split(':');
    hitsByPath.get(path)?.set(Number(line), Number(column) - 1);
  }
  const allHits = [...hitsByPath.values()];
  for (const [index, { label, handle }] of files.entries()) {
    const hits = allHits[index];
    if (!hits?.size || found.matches.length > limits.matches) continue;
    const { lines, hasEscapes } = await showHits(handle, hits, signal);
    found.matches.push(...lines.map((line) => label + line));
    found.hasEscapes ||= hasEscapes;
  }
  return found;
}
