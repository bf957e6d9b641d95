import { describeCount, describeSize, errorCode, plural } from '@crewline/contracts';
import type { Entry } from './entry.ts';

const SHOWN_LINES = 20;
const UNSEEN = /[\p{Control}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/** Escapes what could break a line, steer a terminal or reorder text. */
export function visible(text: string): string {
  return text.replace(UNSEEN, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** A path on one line: as it is, or as a JSON string if it could be misread. */
export function show(path: string): string {
  const isPlain = visible(path) === path && !/^["\s]|\s$/.test(path);
  return isPlain ? path || '.' : visible(JSON.stringify(path));
}

export function firstLines(lines: string[]): string[] {
  const rest = lines.length - SHOWN_LINES;
  return rest > 0 ? [...lines.slice(0, SHOWN_LINES), `… and ${describeCount(rest)} more`] : lines;
}

/** As in `3 files (2 KB), 1 folder`. */
export function tally(entries: Pick<Entry, 'kind' | 'size'>[]): string {
  const parts = (['file', 'folder', 'link', 'special file'] as const).flatMap((kind) => {
    const ofKind = entries.filter((entry) => entry.kind === kind);
    const bytes = ofKind.reduce((sum, { size }) => sum + size, 0);
    if (ofKind.length === 0) return [];
    return plural(ofKind.length, kind) + (kind === 'file' ? ` (${describeSize(bytes)})` : '');
  });
  return parts.join(', ') || 'nothing';
}

export const TAKEN = 'something else has that name, and nothing is ever overwritten';
export const CHANGED = 'it has changed since';
export const GONE = 'it is no longer there';
export const ONLY_COPY = 'the original has gone or changed, so this may be the only copy';
const FORBIDDEN = 'its permissions, or those of its folder, forbid it';
const NO_FOLDER = 'a folder on the way has been replaced';

const reasons: Record<string, string> = {
  EEXIST: TAKEN,
  ENOENT: GONE,
  EACCES: FORBIDDEN,
  EPERM: FORBIDDEN,
  ENOTDIR: NO_FOLDER,
  ELOOP: NO_FOLDER,
  ENOTEMPTY: 'the folder is not empty',
  ENOSPC: 'the disk is full',
  EROFS: 'the disk is read-only',
  EXDEV: 'that is on another disk; use cp, then rm',
};

/** One entry cannot be handled; the message says why. The others are still tried. */
export class Obstacle extends Error {}

/** Throws again whatever is neither an obstacle nor the file system's refusal. */
export function reasonFor(error: unknown): string {
  if (error instanceof Obstacle) return error.message;
  const code = errorCode(error) ?? '';
  if (!/^E[A-Z]+$/.test(code)) throw error;
  return reasons[code] ?? `the file system refused it (${code})`;
}
