// What becomes of one file that both the user and the job may have changed.
import { makePrivateFolder, removePrivateFolder } from '@crewline/programs';
import { execa } from 'execa';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LINK, type Entry } from './working-folder.ts';

export type Outcome =
  | { kind: 'keep' }
  /** A null entry is no file. */
  | { kind: 'take'; entry: Entry | null }
  /** `marked` holds both sides, where they are text. */
  | { kind: 'conflict'; why: string; marked: Entry | null; theirs: Entry | null };

const isText = ({ mode, bytes }: Entry) => mode !== LINK && !bytes.includes(0);

function isSame(a: Entry | null, b: Entry | null): boolean {
  return a && b ? (a.mode === LINK) === (b.mode === LINK) && a.bytes.equals(b.bytes) : a === b;
}

/** `stored` runs from the version that the user gave to the result's. They may since have taken any of those between. */
export async function mergeFile(ours: Entry | null | 'blocked', stored: (Entry | null)[]): Promise<Outcome> {
  const conflict = (why: string, marked: Entry | null = null): Outcome => ({
    kind: 'conflict',
    why,
    marked,
    theirs: stored.at(-1) ?? null,
  });
  if (ours === 'blocked')
    return stored.at(-1) ? conflict('a folder, a file or a link of yours is in its way') : { kind: 'keep' };
  const versions = withLineEndsOf(ours, stored);
  const [first = null, theirs = null] = [versions[0], versions.at(-1)];
  const taking = (entry: Entry | null): Outcome => {
    // The mode is the user's, unless the job has changed it.
    const keepsMode =
      ours && entry && first?.mode === theirs?.mode && (ours.mode === LINK) === (entry.mode === LINK);
    const result = keepsMode ? { ...entry, mode: ours.mode } : entry;
    return isSame(ours, result) && ours?.mode === result?.mode
      ? { kind: 'keep' }
      : { kind: 'take', entry: result };
  };
  if (versions.some((version) => isSame(ours, version))) return taking(theirs);
  if (isSame(first, theirs)) return { kind: 'keep' };
  if (!ours) return conflict('the job changed it, and it is not here');
  if (!theirs) return conflict('the job deleted it, and you changed it');
  if (![ours, theirs, ...(first ? [first] : [])].every(isText))
    return conflict('you both changed it, and it is not text');

  const whole = await mergeText(ours, first, theirs);
  if (whole.isClean) return taking(whole.entry);
  for (const later of versions.slice(1, -1).toReversed()) {
    if (!later || !isText(later)) continue;
    // From a version that the user does not have, its own changes would be lost.
    const upTo = first && (await mergeText(ours, first, later));
    const isTaken = upTo ? upTo.isClean && isSame(ours, upTo.entry) : holdsLines(ours, later);
    const rest = isTaken && (await mergeText(ours, later, theirs));
    if (rest && rest.isClean) return taking(rest.entry);
  }
  return conflict(first ? 'you both changed the same lines' : 'you both added it', {
    ...whole.entry,
    mode: ours.mode,
  });
}

function holdsLines(whole: Entry, part: Entry): boolean {
  const lines = new Set(whole.bytes.toString('latin1').split('\n'));
  return part.bytes
    .toString('latin1')
    .split('\n')
    .every((line) => lines.has(line));
}

/** Git checks text out with CRLF for some users, while the repository has LF. */
function withLineEndsOf(ours: Entry | null, versions: (Entry | null)[]): (Entry | null)[] {
  const text = ours && isText(ours) ? ours.bytes.toString('latin1') : '';
  const isConverted =
    text.includes('\r\n') &&
    !/(?<!\r)\n/.test(text) &&
    versions.every((one) => !one || (isText(one) && !one.bytes.includes('\r')));
  if (!isConverted) return versions;
  return versions.map(
    (one) =>
      one && { ...one, bytes: Buffer.from(one.bytes.toString('latin1').replaceAll('\n', '\r\n'), 'latin1') },
  );
}

async function mergeText(ours: Entry, base: Entry | null, theirs: Entry) {
  const folder = makePrivateFolder();
  try {
    const sides = { yours: ours, before: base, crewline: theirs };
    for (const [name, entry] of Object.entries(sides))
      await writeFile(join(folder, name), entry?.bytes ?? '');
    const { stdout, exitCode = 255 } = await execa('git', ['merge-file', '--stdout', ...Object.keys(sides)], {
      cwd: folder,
      encoding: 'buffer',
      stripFinalNewline: false,
      maxBuffer: 2 ** 31 - 1,
      reject: false,
    });
    // Up to 127, its status counts the conflicts.
    if (exitCode > 127) throw new Error('git could not merge a file');
    return { isClean: exitCode === 0, entry: { mode: theirs.mode, bytes: Buffer.from(stdout) } };
  } finally {
    await removePrivateFolder(folder);
  }
}
