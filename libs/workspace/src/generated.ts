// Which of a working folder's new files are made by tools, and so are not committed.
import { ecosystems } from '@crewline/ecosystems';
import { posix } from 'node:path';
import { isTestData } from './file-kinds.ts';

/** Never source, wherever they lie. A project's own .gitignore can still let them in. */
export const CACHES = [...ecosystems.flatMap(({ caches = [] }) => caches), '.DS_Store', '.crewline-draft-*'];

/** Build output beside a manifest, but good names for source anywhere else, as in src/build. */
const OUTPUT_NAMES = ['dist', 'build', 'target', 'coverage', '.cache'];
const isManifest = (name: string) => ecosystems.some(({ manifest }) => manifest?.test(name));

/** Tools leave these in a folder that is all theirs, whatever its name. */
const OUTPUT_MARKS = ecosystems.flatMap(({ outputMarks = [] }) => outputMarks);

export interface Listing {
  tracked: string[];
  untracked: string[];
  /** What an agent wrote with a file tool. */
  written: string[];
}

/** The folders above a path, outermost first, each with a slash at its end. */
export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
}

const parentOf = (path: string) => foldersAbove(path.replace(/\/$/, '')).at(-1) ?? '';

/** A folder with a tracked file in it is the project's own, and so is one into which an agent has written. */
export function outputFolders({ tracked, untracked, written }: Listing): string[] {
  const named = (paths: string[], isWanted: (name: string) => boolean) =>
    paths.filter((path) => isWanted(posix.basename(path)));
  const parts = new Set(['', ...named([...tracked, ...untracked], isManifest).map(parentOf)]);
  const [ofProject, ofAgent] = [
    new Set(tracked.flatMap(foldersAbove)),
    new Set(written.flatMap(foldersAbove)),
  ];

  const marked = named(untracked, (name) => OUTPUT_MARKS.includes(name)).map(parentOf);
  const usual = named([...new Set(untracked.flatMap(foldersAbove))], (name) =>
    OUTPUT_NAMES.includes(name),
  ).filter((folder) => parts.has(parentOf(folder)) && !ofAgent.has(folder));
  const found = new Set([...marked, ...usual].filter((folder) => folder && !ofProject.has(folder)));
  return [...found].filter((folder) => !foldersAbove(folder.slice(0, -1)).some((above) => found.has(above)));
}

/** As a .gitignore reads it: this path and no other. A line break cannot be written, so any character stands for it. */
export const exactly = (path: string) =>
  `/${path.replace(/[\\*?[ ]/g, '\\$&').replace(/[\n\r\ufffd]/g, '?')}`;

/** The rules that hold beneath the project's own. */
export function ignoreRules(outputs: string[], written: string[]): string {
  // A test may need packages of its own making.
  const fixtures = written
    .flatMap((path) => /^.*?\/node_modules(?=\/)/.exec(path)?.[0] ?? [])
    .filter(isTestData);
  return [...CACHES, ...outputs.map(exactly), ...fixtures.map((path) => `!${exactly(path)}`), ''].join('\n');
}
