import { clipText, decodeText, plural } from '@crewline/contracts';
import { isCredentialFile, type SecretMask } from '@crewline/secrets';
import { posix } from 'node:path';
import { readInstructions } from './project-instructions.ts';
import type { Repository, TreeFile } from './repository.ts';

const MAP_CHARACTERS = 2_500;
const QUOTED_CHARACTERS = 6_000;
/** Less of a file than this tells nothing. */
const MIN_EXCERPT = 500;

const SECRETS_NOTE =
  'You see its secret values as [secret:…]. The files hold the real ones, and keep them when you write such a mark back.';

const LOCK_FILE = /(^|\/)([^/]*\.lockb?|[^/]*[-.]lock\.(json|yaml|hcl)|npm-shrinkwrap\.json|go\.sum)$/;

/** A compact map of existing code, with its instructions and a few files, for agents' first messages. */
export async function describeProject(
  repository: Repository,
  commit: string | null,
  idea: string,
  secrets: SecretMask,
): Promise<{ overview: string; warnings: string[] }> {
  const files = await repository.files(commit);
  const { paths, text: instructions, warnings } = await readInstructions(repository, files);
  const parts = [`${plural(files.length, 'file')}:\n${mapOf(files.map(({ path }) => path))}`];
  if (!secrets.isEmpty) parts.push(SECRETS_NOTE);
  if (instructions) parts.push(secrets.hide(instructions));

  let room = QUOTED_CHARACTERS;
  const others = files.filter(({ path }) => !paths.includes(path));
  for await (const [{ path, size }, bytes] of repository.contents(worthQuoting(others, idea))) {
    if (size > room && room < MIN_EXCERPT) break;
    const text = decodeText(bytes)?.trimEnd();
    if (!text) continue;
    const quoted = clipText(secrets.hide(text), room);
    parts.push(`${path}, before this job:\n${quoted}`);
    room = Math.max(0, room - quoted.length);
  }
  return { overview: parts.join('\n\n'), warnings };
}

/** All of a small project, which saves a turn of reading. Of a larger one, what the idea names, and the README. */
function worthQuoting(files: TreeFile[], idea: string): TreeFile[] {
  const readable = files.filter(
    ({ path, size, mode }) =>
      size < 1_000_000 &&
      mode !== '120000' &&
      !/(^|\/)\./.test(path) &&
      !LOCK_FILE.test(path) &&
      !isCredentialFile(path),
  );
  const isSmall =
    readable.length <= 20 && readable.reduce((sum, { size }) => sum + size, 0) <= QUOTED_CHARACTERS;
  if (isSmall) return readable;
  const words = new Set(idea.match(/[\p{L}\p{N}_./-]*[\p{L}\p{N}]/gu));
  const named = readable.filter(
    ({ path }) => path.includes('.') && (words.has(path) || words.has(posix.basename(path))),
  );
  const readme = readable.filter(({ path }) => /^readme(\.\w+)?$/i.test(path));
  return [...new Set([...named.sort((a, b) => a.size - b.size).slice(0, 5), ...readme])];
}

/** The most detailed map that fits: every file, or else folders down to some depth with a few names each. */
function mapOf(paths: string[]): string {
  let map = '';
  for (const [depth, names] of [
    [9, 200],
    [4, 12],
    [3, 6],
    [2, 4],
    [1, 3],
  ] as const) {
    const folders = new Map<string, string[]>();
    for (const path of paths) {
      const folder = path.split('/').slice(0, -1).slice(0, depth).join('/');
      const files = folders.get(folder) ?? [];
      files.push(folder ? path.slice(folder.length + 1) : path);
      folders.set(folder, files);
    }
    const lines = [...folders].map(([folder, files]) => {
      const shown = files.slice(0, folder ? names : Math.max(names, 30));
      const rest = files.length > shown.length ? ` and ${files.length - shown.length} more` : '';
      return `${folder || '.'}/: ${shown.join(', ')}${rest}`;
    });
    map = lines.sort().join('\n');
    if (map.length <= MAP_CHARACTERS) break;
  }
  return clipText(map, MAP_CHARACTERS);
}
