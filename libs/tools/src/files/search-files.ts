import { implementTool } from '@crewline/agent';
import { searchFilesTool, ToolError } from '@crewline/contracts';
import { posix } from 'node:path';
import { firstPage, limits } from './limits.ts';
import { assertFolder, withPlace, type FileContext, type Place } from './place.ts';
import {
  checkPattern,
  ripgrep,
  selectFiles,
  skippedFilesNote,
  unignoredFiles,
  unlessRefused,
} from './ripgrep.ts';

export const searchFiles = implementTool(
  searchFilesTool,
  ({ directory = '.', pattern }, context: FileContext) =>
    withPlace(context, directory, async (place) => {
      assertFolder(place);
      checkPattern(pattern);
      const paths = await findFiles(pattern, place, context);
      const page = firstPage(paths.slice(0, limits.listedNames));
      const lines: string[] = [];
      for (const path of page) {
        if (await isFile(path, context)) lines.push(path);
      }
      if (lines.length === 0) return `No file in ${place.shown} matches ${pattern}. ${skippedFilesNote}`;
      const leftOut = paths.length - page.length;
      if (leftOut > 0) lines.push(`[${leftOut} more left out. Narrow the pattern or the directory.]`);
      return lines.join('\n');
    }),
);

function isFile(path: string, context: FileContext): Promise<boolean | null> {
  return unlessRefused(withPlace(context, path, async ({ kind }) => kind === 'file'));
}

/** Tries the pattern as names that exist, then as a folder, then as a glob, then as an ignored file. */
async function findFiles(pattern: string, place: Place, context: FileContext): Promise<string[]> {
  const unignored = await unignoredFiles(place, context);
  const literal = escapeExistingNames(pattern, unignored);
  const readings = new Set([
    literal,
    ...(hasWildcard(literal) ? [] : [literal.replace(/\/?$/, '/')]),
    pattern,
  ]);
  for (const reading of readings) {
    const glob = `--iglob=${globFor(reading, place)}`;
    const { problem } = await ripgrep([glob, '--files', '/dev/null'], context);
    if (problem)
      throw new ToolError(`${pattern} is not a valid glob. Use one like *.js or src/**/*.{ts,tsx}.`);
    // A glob overrides the ignore files.
    const paths = (await selectFiles(place, ['--files', glob], context)).filter((path) =>
      unignored.has(path),
    );
    if (paths.length > 0) return paths;
  }
  const path = posix.join(place.shown, pattern);
  return (await isFile(path, context)) ? [path] : [];
}

const hasWildcard = (glob: string) => /[*?[{]/.test(glob.replace(/\\./g, ''));

/** Web frameworks have names such as `[id]` and `[[...slug]].tsx`, which a glob reads as sets of letters. */
function escapeExistingNames(pattern: string, paths: Set<string>): string {
  const names = [...new Set([...paths].flatMap((path) => path.toLowerCase().split('/')))];
  const escape = (text: string) => text.replace(/[\\*?[\]{}]/g, '\\$&');
  const escapeIfUsed = (group: string) =>
    names.some((name) => name.includes(group.toLowerCase())) ? escape(group) : group;
  return pattern
    .split('/')
    .map((part) =>
      names.includes(part.toLowerCase())
        ? escape(part)
        : part.replace(/\[+[^\]]*\]+|\{+[^}]*\}+/g, escapeIfUsed),
    )
    .join('/');
}

/** A plain word is a part of a name. A glob with folders may begin at any depth; with ./, at the directory. */
function globFor(pattern: string, { names }: Place): string {
  const fromRoot = /^\/workspace(\/.*)$/.exec(pattern)?.[1];
  if (/^[/~]/.test(fromRoot?.slice(1) ?? pattern) || pattern.split('/').includes('..')) {
    throw new ToolError(`${pattern} leads outside the directory. Use a relative glob, such as src/*.js.`);
  }
  const contents = pattern.endsWith('/') ? '**' : '';
  if (fromRoot) return fromRoot + contents;
  if (pattern.startsWith('./')) return `/${'*/'.repeat(names.length)}${pattern.slice(2)}${contents}`;
  return pattern.includes('/') || hasWildcard(pattern) ? `**/${pattern}${contents}` : `*${pattern}*`;
}
