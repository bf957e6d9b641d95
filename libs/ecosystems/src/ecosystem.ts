/** A folder of a project, without the parts that lie inside it. */
export interface Part {
  paths: string[];
  has: (path: string) => boolean;
  read: (path: string) => Promise<string>;
}

export interface Commands extends Partial<Record<'install' | 'check' | 'setUp' | 'start', string | false>> {
  /** At the root, these commands take in the project's other parts. */
  coversParts?: boolean;
}

/** All that Crewline knows about one kind of project. */
export interface Ecosystem {
  /** The names of the files that mark a part's folder. */
  manifest?: RegExp;
  /** What a part's own files say about how to install, check and run it. */
  commands?: (part: Part) => Promise<Commands>;
  /** Globs of the names without which a suite cannot even start, and of those that only tests use. */
  supportFiles?: string[];
  testSettings?: string[];
  /** What its test runners print when they found nothing to run, and when a test ran or could not be loaded. */
  noTests?: RegExp[];
  someTests?: RegExp[];
  /** As lines of a .gitignore: what is never source, and what an install leaves for later commands. */
  caches?: string[];
  installed?: string[];
  /** Where an install puts programs. */
  binFolder?: string;
  /** Files that its tools leave in a folder that is all theirs. */
  outputMarks?: string[];
}
