import type { Limits } from './limits.ts';

export type Environment = Record<string, string | undefined>;

export interface SandboxOptions {
  /** `auto`, `bubblewrap`, `sandbox-runtime` or `none`. */
  driver: string;
  /** A list holds `host`, `host:port`, `*.domain` or the word `registries`. */
  network: 'registries' | 'none' | string[];
  /** Bundled Node scripts, by the name that each gets on the sandbox's PATH. */
  programs?: Record<string, string>;
  /** The folders of the npm packages that those scripts import, by package name. */
  packages?: Record<string, string>;
  /** Folders that stay out of sight even if they lie under a system or toolchain folder. */
  hidden?: string[];
  limits?: Partial<Limits>;
  /** Where toolchains, registries and certificates are looked up. Commands never inherit it. */
  environment?: Environment;
}

export interface Sandbox {
  /** False only for the driver `none`. */
  readonly isolated: boolean;
  /** Whether every command sees its folder under the same path, so that what names that path can be copied. */
  readonly hasFixedPaths: boolean;
  /** False if the operator has closed the package registries. */
  readonly reachesRegistries: boolean;
  /** The option of that name, for tools that work outside the sandbox and must keep the same secrets. */
  readonly hidden: readonly string[];
  /** Null if commands can run; else one line with the cause and the remedy. A failure is probed again. */
  problem(): Promise<string | null>;
  /** Hands a tree that root wrote to the sandbox's user, following no link. */
  adopt(folder: string): Promise<void>;
  /** Throws a SetupError while there is a problem: a command is never run bare instead. */
  run(command: Command): Promise<CommandResult>;
  /** Ends the commands that still run. */
  close(): Promise<void>;
}

export interface Command {
  command: string;
  folder: string;
  /** Shell lines that run first, at the top of the folder and in the same shell. */
  prelude?: string;
  /** Relative to the folder. */
  cwd?: string;
  /** The package cache, which commands share. Created if missing. */
  cacheFolder: string;
  /** Becomes `$CREWLINE_TOOLS`, whose `bin` leads the PATH. */
  tools?: { folder: string; isWritable?: boolean };
  /** Asks for the result's `record`. */
  isRecorded?: boolean;
  /** Where long output is kept. */
  outputFolder?: string;
  /** Receives the PNG files that the command leaves in `$CREWLINE_SCREENSHOTS`. */
  screenshotFolder?: string;
  timeoutMs: number;
  signal: AbortSignal;
  /** Only for names that Crewline chooses, since the programs that set up the sandbox get these too. */
  env?: Record<string, string>;
  /**
   * For a person's own folder, which is never adopted: its files keep their owners, its size is not limited
   * and the command has no network. `hidden` paths, relative to it and free of links, stay unseen and in place.
   */
  personal?: { hidden: string[] };
}

export interface CommandResult {
  ending: 'exited' | 'timed_out' | 'aborted';
  /** Null unless it exited. Death by a signal is 128 plus the signal's number. */
  exitCode: number | null;
  /** Both streams in the order written, as plain text. Long output keeps its head and its tail. */
  output: string;
  /** What the proxy refused. */
  blockedHosts: string[];
  /** Up to 64 MB each of its output and of the files that it left in `$CREWLINE_REPORTS`. */
  record?: { output: string; reports: Map<string, string> };
  /** The last PNG file that went to `screenshotFolder`. */
  screenshot?: Buffer;
}
