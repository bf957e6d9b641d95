// What a person types to run a project. The commands that are printed and those that are tried both come from this.
import { shellQuote } from '@crewline/contracts';

/** A command that comes before the start, written to run at the project's root. */
export interface SetUp {
  command: string;
  /** `cached` is an install for which Crewline's own may stand in. */
  kind: 'cached' | 'install' | 'build';
  /** What a cached install must still do for this version of the code. */
  afterCached?: string;
}

export interface Start {
  folder: string;
  command: string;
  /** Other commands by which a document may call the same program. */
  aliases: string[];
  /** A check-page command that does the same as this start. */
  pageCheck?: string;
}

export interface RunPlan {
  setUps: SetUp[];
  starts: Start[];
  /** The paths of Crewline's own install that these commands would make too. */
  reused: string[] | 'all';
}

export const inFolder = (folder: string, command: string) =>
  folder === '.' ? command : `(cd ${shellQuote(`./${folder}`)} && ${command})`;

/** The lines work one after another, and joined with `&&`. */
export function printRun({ setUps, starts }: RunPlan): string[] {
  const commands = starts.map(({ folder, command }) => inFolder(folder, command));
  if (commands.length === 0) return [];
  // A server never ends, so several parts start side by side. The trap lets Ctrl-C stop them all.
  const start = commands.length > 1 ? [`(trap 'kill 0' INT; ${commands.join(' & ')}; wait)`] : commands;
  return [...setUps.map(({ command }) => command), ...start];
}
