// The result with the job's work taken out, in ways that only a test of behaviour can tell.
import { guardTests, hasParser, hollowSource } from '@crewline/ecosystems';
import { isSourceFile, type FileChange } from '@crewline/workspace';
import { posix } from 'node:path';
import { isBuildScript, isTestFile, isTestSupport } from '../test-files.ts';
import type { Trial } from '../trial.ts';

type Trees = Pick<Trial, 'repository' | 'head' | 'commit'>;

export interface Hollow {
  /** Null if there was nothing to take out. */
  tree: string | null;
  /** The job added files or functions, whose mere names a test could look for. */
  addsNames: boolean;
  /** Source files that no parser could read. */
  unparsed: string[];
}

const PROSE = /\.(md|txt|rst|adoc)$/i;
const LOOKS = /\.(s?css|less)$/i;
const CONTROLS = /<(button|input|select|textarea|script|canvas)\b/i;
const HASH_COMMENTS = /\.(py|rb|sh|bash|pl|r|exs?|tf)$/i;
const SLASH_COMMENTS = /\.([cm]?[jt]sx?|go|rs|java|kts?|scala|[ch](pp|xx)?|cc|cs|swift|dart)$/i;

/** The files that were added or changed since `from`, other than tests, manifests and build scripts. */
export async function workSince({ repository, head }: Trees, from: string | null): Promise<FileChange[]> {
  return (await repository.changes(from, head)).filter(
    ({ kind, mode, path }) =>
      kind !== 'deleted' && mode.startsWith('100') && !isTestSupport(path) && !isBuildScript(path),
  );
}

/** The job's files that a parser knows, each with its text now and on the starting commit. */
export async function* parsableWork(trial: Trial) {
  const { repository, base, head } = trial;
  for (const file of (await workSince(trial, base)).filter(({ path }) => hasParser(path))) {
    const earlier = file.kind === 'added' ? null : `${await repository.text(base, file.path)}\n`;
    yield { file, text: `${await repository.text(head, file.path)}\n`, earlier };
  }
}

export async function hollowSince(trees: Trees, from: string | null): Promise<Hollow> {
  const { repository, head, commit } = trees;
  const earlier = new Map((await repository.files(from)).map((file) => [file.path, file]));
  const hollow: Hollow = { tree: null, addsNames: false, unparsed: [] };
  const texts = new Map<FileChange, string>();
  const code: FileChange[] = [];
  const content: FileChange[] = [];
  for (const file of await workSince(trees, from)) {
    const { path } = file;
    const isNew = !earlier.has(path);
    const text = hasParser(path) ? `${await repository.text(head, path)}\n` : '';
    const old = isNew || !text ? null : `${await repository.text(from, path)}\n`;
    const emptied = text ? await hollowSource(path, text, old) : null;
    hollow.addsNames ||= emptied?.addsNames ?? (isNew && !PROSE.test(path));
    if (emptied && emptied.text !== text) texts.set(file, emptied.text);
    else if (emptied) content.push(...(CONTROLS.test(text) || !/\.html?$/i.test(path) ? [] : [file]));
    else if (isSourceFile(path) && !LOOKS.test(path)) {
      hollow.unparsed.push(path);
      code.push(file);
    } else (isNew || PROSE.test(path) ? content : code).push(file);
  }

  // Text and data are the work only in a job that wrote no code.
  const undone = texts.size + code.length > 0 ? code : content;
  if (texts.size + undone.length === 0) return hollow;
  for (const file of undone.filter(({ path }) => !earlier.has(path))) texts.set(file, '');
  const files = undone.flatMap(({ path }) => earlier.get(path) ?? []);
  const stored = await storeTexts(trees, texts);
  return {
    ...hollow,
    tree: await repository.overlay(commit, [...files, ...stored, ...(await guardedTests(trees, from))]),
  };
}

/**
 * The starting commit's code under the delivered tests. With `keepsText`, each file also has its new text as a
 * comment, so that a test which only searches the source still passes.
 */
export async function startingCode(trees: Trees, base: string | null, keepsText: boolean): Promise<string> {
  const { repository, head, commit } = trees;
  const undone = (await repository.changes(head, base)).filter(({ path }) => !isTestSupport(path));
  const texts = new Map<FileChange, string>();
  for (const file of undone.filter(({ kind }) => keepsText && kind === 'changed')) {
    const mark = HASH_COMMENTS.test(file.path) ? '# ' : SLASH_COMMENTS.test(file.path) && '// ';
    if (!mark) continue;
    const [old, text] = await Promise.all([
      repository.text(base, file.path),
      repository.text(head, file.path),
    ]);
    texts.set(file, `${old}\n\n${text.replace(/^/gm, mark)}\n`);
  }
  return repository.overlay(commit, [
    ...undone,
    ...(await storeTexts(trees, texts)),
    ...(await guardedTests(trees, base)),
  ]);
}

/** In some languages one test's crash keeps the others from running. */
async function guardedTests(trees: Trees, from: string | null) {
  const { repository, commit } = trees;
  const folders = new Set((await repository.changes(from, commit)).map(({ path }) => posix.dirname(path)));
  const tests = (await repository.files(commit)).filter(
    ({ path }) => isTestFile(path) && hasParser(path) && folders.has(posix.dirname(path)),
  );
  const texts = new Map<(typeof tests)[number], string>();
  for await (const [file, bytes] of repository.contents(tests)) {
    const guarded = await guardTests(file.path, bytes.toString());
    if (guarded) texts.set(file, guarded);
  }
  return storeTexts(trees, texts);
}

export async function storeTexts(
  { repository }: Pick<Trees, 'repository'>,
  texts: Map<{ path: string; mode: string }, string>,
) {
  const files = [];
  for (const [{ path, mode }, text] of texts)
    files.push({ path, mode, blob: await repository.storeText(text) });
  return files;
}
