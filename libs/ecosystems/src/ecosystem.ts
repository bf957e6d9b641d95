import type { Container, Language } from './hollow/language.ts';

/** A folder of a project. */
export interface Part {
  /** Its files, without those of the parts that lie inside it. */
  paths: string[];
  /** All its files, including those of the inner parts. */
  allPaths: string[];
  has: (path: string) => boolean;
  /** Empty if there is no such file. */
  read: (path: string) => Promise<string>;
}

type Command = string | false | undefined;

/** Shell commands, run in the part's folder. All but `provision` and `activate` are also shown to people. */
export interface Commands {
  /**
   * Puts programs that the machine lacks, or has in another version, into `$CREWLINE_TOOLS/bin`, which leads every
   * later command's PATH. It runs in an empty folder, once for each text. Users see the lines of its output that
   * begin with `warning: `.
   */
  provision?: Command;
  /** Sets variables for every later command, the agents' too. It runs at the project's root, and must be quick. */
  activate?: Command;
  /** Obeys the lock files. What it makes is copied to other folders with the same `inputs`, whatever their code. */
  install?: Command;
  /** Runs before an install command that the user gave, so that what that installs lands in the project's folder. */
  beforeSetup?: Command;
  /** Brings the lock files in line with the manifests, changing as little as it can. */
  relock?: Command;
  /** Makes what depends on the code. It runs before the checks, on every version of the code. */
  build?: Command;
  /** The whole suite, going on after a failure. */
  check?: Command;
  /** What a person types to run the project, after `setUp` and `startBuild`. */
  start?: Command;
  /** The install that a person types. Where it is the same as `install`, that one's result stands in for it. */
  setUp?: Command;
  startBuild?: Command;
  /** The paths in `install`'s result that `setUp` and `startBuild` would make too. */
  reused?: string[];
  /** What is left to do for this version of the code, once those paths have been copied in. */
  afterCached?: Command;
  /** Other commands by which a document may call the program of `start`. */
  aliases?: string[];
  /** `start` only shows the page that `check` opens. */
  isPage?: boolean;
  /** The scripts behind `start`. Another part whose folder they name needs no start of its own. */
  startScripts?: string;
  /** Every file that the result of `install` depends on, lock files among them. */
  inputs?: string[];
  /** At the root, these commands take in the project's other parts. */
  coversParts?: boolean;
}

export interface TestResult {
  /** The same on every run and in every folder, and across edits that only move the test's lines. */
  name: string;
  status: 'passed' | 'failed' | 'skipped';
}

/** What a run of a suite left. */
export interface SuiteOutput {
  output: string;
  /** The files in `$CREWLINE_REPORTS`, by name. */
  reports: Map<string, string>;
}

/** How to get single results from any command that starts this ecosystem's test runners, a user's own too. */
export interface Reporting {
  /** Shell lines that run at the project's root, around every suite of every ecosystem, so they must be quick. */
  before?: string;
  after?: string;
  /** Nothing, if none of its runners ran. */
  read: (run: SuiteOutput) => TestResult[];
}

/** All that Crewline knows about one kind of project. */
export interface Ecosystem {
  /** The names of the files that mark a part's folder. */
  manifest?: RegExp;
  /** What a part's own files say about how to install, check and run it. */
  commands?: (part: Part) => Promise<Commands>;
  /** The names of the files that `relock` may change. */
  lockFiles?: string[];
  reporting?: Reporting;
  /** How to empty and mutate its source files. */
  languages?: (Language | Container)[];
  /** Globs of the names without which a suite cannot even start, and of those that only tests use. */
  supportFiles?: string[];
  testSettings?: string[];
  /** For a file that says how tests are run among other things: its text with that part as it was, or null if that is unchanged. */
  testScripts?: { file: RegExp; restore: (text: string, earlier: string) => string | null };
  /** What its test runners print when they found nothing to run, and when a test ran or could not be loaded. */
  noTests?: RegExp[];
  someTests?: RegExp[];
  /** What they print when a package, a program or a service is missing, rather than the project's code wrong. */
  missingSetup?: RegExp[];
  /** As lines of a .gitignore: what is never source. */
  caches?: string[];
  /** Where an install puts programs. */
  binFolder?: string;
  /** Files that its tools leave in a folder that is all theirs. */
  outputMarks?: string[];
}
