import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { splitNul } from './git.ts';

/** A set of paths in a small file, which outlives the step that adds to it. */
export class PathList {
  constructor(readonly file: string) {}

  read(): string[] {
    return existsSync(this.file) ? splitNul(readFileSync(this.file, 'utf8')) : [];
  }

  /** Returns those that are new. */
  add(paths: string[]): string[] {
    const known = new Set(this.read());
    const added = paths.filter((path) => !known.has(path));
    if (added.length > 0) appendFileSync(this.file, `\0${added.join('\0')}`);
    return added;
  }
}
