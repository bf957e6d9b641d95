import { clipText, decodeText, plural } from '@crewline/contracts';
import { isCredentialFile, type SecretMask } from '@crewline/secrets';
import { posix } from 'node:path';
import { mapCode } from './code-map/code-map.ts';
import { isMappable } from './code-map/definitions.ts';
import { readInstructions } from './project-instructions.ts';
import type { Repository, TreeFile } from './repository.ts';

const FOLDERS_CHARACTERS = 2_500;
const QUOTED_CHARACTERS = 6_000;
/** Less of a file than this tells nothing. */
const MIN_EXCERPT = 500;
const README_CHARACTERS = 600;
/** What quoted files leave for the map of the code. */
const MIN_CODE_MAP = 2_000;
const MAX_MAPPED = 200;

const MAP_HEADING =
  'Source files with their main definitions, ranked by use and by the idea. There may be more of both:';

const SECRETS_NOTE =
  "Secret values in the project's files are shown to you as [secret:…]. The files hold the real ones, and keep them when you write such a mark back.";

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
  const parts = [`${plural(files.length, 'file')}:\n${listFolders(files.map(({ path }) => path))}`];
  if (!secrets.isEmpty) parts.push(SECRETS_NOTE);
  if (instructions) parts.push(secrets.hide(instructions));

  const readable = files.filter((file) => !paths.includes(file.path) && isReadable(file));
  const isSmall =
    readable.length <= 20 && readable.reduce((sum, { size }) => sum + size, 0) <= QUOTED_CHARACTERS;
  // All of a small project saves a turn of reading.
  const rest = isSmall
    ? await quote(repository, readable, QUOTED_CHARACTERS, secrets)
    : await outline(repository, readable, idea, secrets);
  return { overview: [...parts, ...rest].join('\n\n'), warnings };
}

function isReadable({ path, size, mode }: TreeFile): boolean {
  return (
    size < 1_000_000 &&
    mode !== '120000' &&
    !/(^|\/)\./.test(path) &&
    !LOCK_FILE.test(path) &&
    !isCredentialFile(path)
  );
}

async function quote(
  repository: Repository,
  files: TreeFile[],
  room: number,
  secrets: SecretMask,
): Promise<string[]> {
  const parts = [];
  for await (const [{ path, size }, bytes] of repository.contents(files)) {
    if (size > room && room < MIN_EXCERPT) break;
    const text = decodeText(bytes)?.trimEnd();
    if (!text) continue;
    const quoted = clipText(secrets.hide(text), room);
    parts.push(`${path}, before this job:\n${quoted}`);
    room = Math.max(0, room - quoted.length);
  }
  return parts;
}

/** The files that the idea names, what the README says first, and the ranked map in the room that is left. */
async function outline(
  repository: Repository,
  files: TreeFile[],
  idea: string,
  secrets: SecretMask,
): Promise<string[]> {
  const map = (await mapCode(repository, files, idea)).slice(0, MAX_MAPPED).map((line) => secrets.hide(line));
  const room = QUOTED_CHARACTERS - Math.min(MIN_CODE_MAP, map.join('\n').length);
  const words = new Set(idea.match(/[\p{L}\p{N}_./-]*[\p{L}\p{N}]/gu));
  const named = files
    .filter(({ path }) => path.includes('.') && (words.has(path) || words.has(posix.basename(path))))
    // The two ends of a long source file tell less than its line in the map.
    .filter(({ path, size }) => size <= room || !isMappable(path))
    .sort((a, b) => a.size - b.size)
    .slice(0, 5);
  const parts = await quote(repository, named, room, secrets);
  const used = () => parts.join('').length;

  const readme = files.filter((file) => /^readme(\.\w+)?$/i.test(file.path) && !named.includes(file));
  for await (const [{ path }, bytes] of repository.contents(readme.slice(0, 1))) {
    // With little code to map, the README may be all that says what the project is.
    const most = Math.max(README_CHARACTERS, QUOTED_CHARACTERS - used() - map.join('\n').length);
    const prose = proseOf(secrets.hide(decodeText(bytes) ?? ''));
    const opening =
      prose.length > most ? `${prose.slice(0, most).replace(/\s\S{0,80}$|[\ud800-\udbff]$/, '')} …` : prose;
    if (opening && used() < room) parts.push(`${path} begins:\n${opening}`);
  }

  let left = Math.max(MIN_CODE_MAP, QUOTED_CHARACTERS - used());
  const shown = map.filter((line) => (left -= line.length + 1) >= 0);
  return shown.length > 0 ? [...parts, `${MAP_HEADING}\n${shown.join('\n')}`] : parts;
}

/** Without badges, logos and the addresses of links. */
function proseOf(readme: string): string {
  return readme
    .slice(0, 30_000)
    .replace(
      /<!--[^]*?-->|!\[[^\]\n]*\](\([^)\n]*\)|\[[^\]\n]*\])|<\/?(a|br|div|h\d|img|p|picture|source)\b[^>]*>/g,
      '',
    )
    .replace(/^(\[[^\]\n]+\]: |\.\. (\|.*\| )?image::| +:(target|alt):).*/gm, '')
    .replace(/\[([^\]\n]*)\]\([^)\n]*\)/g, '$1')
    .replace(/\n\s*\n/g, '\n\n')
    .trim();
}

/** The most detailed list that fits: every file, or else folders down to some depth with a few names each. */
function listFolders(paths: string[]): string {
  let list = '';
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
    list = lines.sort().join('\n');
    if (list.length <= FOLDERS_CHARACTERS) break;
  }
  return clipText(list, FOLDERS_CHARACTERS);
}
