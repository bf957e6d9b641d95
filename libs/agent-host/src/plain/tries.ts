// What a plain coder has read, written and tried so far, as its history shows it.
import { readFileTool, runCommandTool, writeFileTool, type HistoryEntry } from '@crewline/contracts';
import type { BuildState } from '@crewline/pipeline';
import { checkFor, CRASH, isUsersOwn, type Example } from './examples.ts';
import { callsIn, type MadeCall } from './move.ts';

export interface Trial {
  example: Example;
  output: string;
  /** `doubtful` is output that differs from the model's own guess, which is as often wrong as the code. */
  verdict: 'passed' | 'failed' | 'doubtful';
}

export interface Try {
  files: Map<string, string>;
  trials: Trial[];
  /** What was wrong with its writes. */
  refusals: string[];
  /** It is the code that a repair began with. */
  isInherited?: true;
}

/** A write fails for a syntax error too, but its file is saved. */
const isSaved = ({ result }: MadeCall) => result?.ok || result?.content.includes('It is saved');

/** The files whose whole text is known, as they last were. */
export function knownFiles(history: HistoryEntry[]): Map<string, string> {
  const isPart = (text: string) => /\n\[Lines? [^\n]*\]$/.test(text);
  const reads = callsIn(history, readFileTool).filter(({ result }) => result?.ok && !isPart(result.content));
  const writes = callsIn(history, writeFileTool).filter(isSaved);
  const position = ({ result }: MadeCall) => history.findIndex((entry) => entry === result);
  return new Map(
    [...reads, ...writes]
      .sort((a, b) => position(a) - position(b))
      .map(({ arguments: { file_path: path, content }, result }) => [
        String(path),
        typeof content === 'string' ? content : (result?.content ?? ''),
      ]),
  );
}

const writesFiles = (entry: HistoryEntry) => callsIn([entry], writeFileTool).length > 0;

export function beforeAnyWrite(round: HistoryEntry[]): HistoryEntry[] {
  const index = round.findIndex(writesFiles);
  return index < 0 ? round : round.slice(0, index);
}

/** Each begins with a reply that writes files. */
export function triesIn(round: HistoryEntry[], examples: Example[], state: BuildState): Try[] {
  const starts = round.flatMap((entry, index) => (writesFiles(entry) ? index : []));
  return starts.map((start, index) => {
    const end = starts[index + 1];
    const entries = round.slice(start, end);
    const refused = callsIn(entries, writeFileTool).filter(({ result }) => !result?.ok);
    return {
      files: knownFiles(round.slice(0, end)),
      trials: trialsIn(entries, examples, state),
      refusals: refused.map(({ result }) => result?.content ?? ''),
    };
  });
}

export function trialsIn(entries: HistoryEntry[], examples: Example[], state: BuildState): Trial[] {
  const commands = callsIn(entries, runCommandTool);
  return examples.flatMap((example): Trial | [] => {
    const result = commands.findLast((call) => call.arguments.command === checkFor(example))?.result;
    if (!result) return [];
    const output = result.content.replace(/^Exit code .*\n?/, '').trim();
    const isFault = example.fails || CRASH.test(output) || output === '' || isUsersOwn(example, state);
    return { example, output, verdict: result.ok ? 'passed' : isFault ? 'failed' : 'doubtful' };
  });
}

export const isFaulty = ({ trials, refusals }: Try) =>
  refusals.length > 0 || trials.some(({ verdict }) => verdict === 'failed');

/**
 * The user's examples count for more than all guesses. Of equals the first wins, so a retry never makes it worse,
 * but inherited code is known to have a fault.
 */
export function bestOf(tries: Try[], state: BuildState): Try | undefined {
  const points = ({ example, verdict }: Trial) =>
    verdict === 'passed' ? (isUsersOwn(example, state) ? 100 : 2) : Number(verdict === 'doubtful');
  const score = ({ trials, refusals, isInherited }: Try) =>
    trials.reduce((sum, trial) => sum + points(trial), isInherited ? -0.5 : -refusals.length);
  return tries.toSorted((a, b) => score(b) - score(a))[0];
}
