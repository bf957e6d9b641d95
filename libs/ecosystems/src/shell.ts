// Pieces of shell text for the ecosystems whose commands carry a script.
import { shellQuote } from '@crewline/contracts';

/** The commands that are given, joined so that the first failure ends them. */
export function inOrder(...commands: (string | false | undefined)[]): string | undefined {
  return commands.filter(Boolean).join(' && ') || undefined;
}

/** Whole lines that write a file. `path` is a shell word, and `text` is Crewline's own. */
export function writeFileLines(path: string, text: string): string {
  return `printf '%s\\n' ${shellQuote(text.trim())} >${path}`;
}
