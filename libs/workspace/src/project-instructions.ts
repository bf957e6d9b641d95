// What a project tells coding agents: its AGENTS.md files, and those that they take in.
import { decodeText, describeSize, NOT_TEXT } from '@crewline/contracts';
import { isCredentialFile } from '@crewline/secrets';
import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Repository, TreeFile } from './repository.ts';

/** For all of them together. It is sent with every turn. */
const ROOM_BYTES = 32 * 1024;
const MAX_NAMED = 50;

/** As in `See @CLAUDE.md`, or a link to another file of instructions. */
const REFERENCE = /(?:^|[\s(])@([\w./-]*\w)|(?:^|[\s(`[])((?:[\w.-]+\/)*(?:CLAUDE|AGENTS|GEMINI)\.md)/g;

export interface Instructions {
  /** The files that `text` holds whole. */
  paths: string[];
  text: string;
  /** For the user: what agents are not handed. */
  warnings: string[];
}

/** A file is quoted whole or only named, since one with its middle cut out misleads. */
export async function readInstructions(repository: Repository, files: TreeFile[]): Promise<Instructions> {
  const byPath = new Map(files.map((file) => [file.path, file]));
  const near = (path: string, target: string) => byPath.get(posix.join(posix.dirname(path), target));
  const isEntry = ({ path }: TreeFile) =>
    posix.basename(path) === 'AGENTS.md' ||
    (posix.basename(path) === 'CLAUDE.md' && !near(path, 'AGENTS.md'));
  const depth = ({ path }: TreeFile) => path.split('/').length;

  const quoted = new Map<string, string>();
  const [seen, named, warnings] = [new Set<TreeFile>(), [] as string[], [] as string[]];
  let room = ROOM_BYTES;

  async function take(file: TreeFile | undefined, scope: string): Promise<void> {
    if (!file || seen.has(file) || isCredentialFile(file.path)) return;
    seen.add(file);
    const { path, size, mode } = file;
    if (size > room) return void named.push(path);
    const text = decodeText(await buffer(repository.blob(file.blob)))?.trim();
    if (text === undefined) return void warnings.push(`Agents cannot read ${path}: it ${NOT_TEXT}.`);
    if (mode === '120000') return take(near(path, text), scope);
    room -= size;
    if (text) quoted.set(path, `Its ${path}${scope === '.' ? '' : `, for the files in ${scope}/`}:\n${text}`);
    for (const [, imported, mentioned] of text.matchAll(REFERENCE))
      await take(near(path, imported ?? mentioned ?? ''), scope);
  }

  for (const file of files.filter(isEntry).sort((a, b) => depth(a) - depth(b)))
    await take(file, posix.dirname(file.path));

  const parts = [...quoted.values()];
  if (named.length > 0) {
    const list = named.slice(0, MAX_NAMED).join(', ') + (named.length > MAX_NAMED ? ' and more' : '');
    parts.push(
      `More instructions are in these files. Read each one that applies before you change anything: ${list}`,
    );
    warnings.push(
      `The project's instructions are over ${describeSize(ROOM_BYTES)}, so agents are only told to read ${list}.`,
    );
  }
  return { paths: [...quoted.keys()], text: parts.join('\n\n'), warnings };
}
