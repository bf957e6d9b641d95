import { printable } from '@crewline/contracts';
import picocolors from 'picocolors';

const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
const isForced = !!FORCE_COLOR && FORCE_COLOR !== '0';

export const paint = picocolors.createColors(
  !NO_COLOR && (isForced || (process.stdout.isTTY === true && TERM !== 'dumb')),
);

export const print = (text: string) => void process.stdout.write(`${text}\n`);

/** For what is not the command's result. */
export const note = (text: string) => void process.stderr.write(`${printable(text)}\n`);

/** JSON escapes the controls below a space, but not the others that a terminal obeys. */
export function toJson(value: unknown, indent?: number): string {
  const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value, null, indent).replace(/[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g, escape);
}

export function columns(rows: string[][]): string {
  const width = (index: number) => Math.max(...rows.map((row) => row[index]?.length ?? 0));
  const widths = rows[0]?.map((_, index) => width(index)) ?? [];
  return rows
    .map((row) =>
      row
        .map((cell, index) => cell.padEnd(widths[index] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}
