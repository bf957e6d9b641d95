// What a plain coder is shown, and which of the files in its reply may be written.
import {
  answered,
  clipOutput,
  isProjectPath,
  readFileTool,
  said,
  type HistoryEntry,
  type ToolCall,
} from '@crewline/contracts';
import { fenced, paragraphs, taskIn, type BuildState } from '@crewline/pipeline';
import { listRequirements, trialCall, usersWords, type Example } from './examples.ts';
import { filesIn, pathsIn, writeCalls } from './file-blocks.ts';
import { callOf, callsIn, plainText, type MadeCall, type Move, type PlainContext } from './move.ts';
import { beforeAnyWrite, isFaulty, knownFiles, type Try } from './tries.ts';

const MAX_READ_FILES = 6;
const FILES_TOKENS = 4_096;
const OUTPUT_CHARACTERS = 600;
/** A file of fewer lines may well shrink by half. */
const SHORT_FILE_LINES = 12;

const readCall = (path: string) => callOf(readFileTool, { file_path: path });
const isMissing = ({ result }: MadeCall) => !result?.ok && !!result?.content.includes('does not exist');

/** In the user's own code the model chooses what to read. In the job's code all of it is read. */
export function readFilesFirst({ state, run, history }: PlainContext): Move | undefined {
  const { conflicts, description } = taskIn(state, run.id);
  const known = [
    ...conflicts,
    ...pathsIn(state.brief.idea),
    ...knownFiles(history).keys(),
    ...state.tasks.flatMap(({ files }) => files),
  ];
  const read = (chosen: string[]) =>
    [...new Set([...known, ...chosen])].filter(isProjectPath).slice(0, MAX_READ_FILES).map(readCall);
  if (!state.project.base) return known.length > 0 ? { kind: 'act', calls: read([]) } : undefined;
  return {
    kind: 'ask',
    prompt: {
      system:
        'Name the files that must be changed for the request, three at most: one path on each line, and nothing else.',
      history: [said(paragraphs(state.project.overview, requestOf(state, description)))],
      suggested: { temperature: 0.2, maxOutputTokens: 256 },
    },
    read(reply) {
      const calls = read(pathsIn(reply));
      return calls.length > 0 ? calls : { note: 'Your reply named no file.' };
    },
  };
}

/** The user's words come after the PRD's, where a small model heeds them more. */
function requestOf(state: BuildState, description: string): string {
  const { idea, check } = state.brief;
  const requirements = listRequirements(state);
  return paragraphs(
    requirements && `Requirements:\n${requirements}`,
    usersWords(state),
    check && `This command must succeed: ${check}`,
    plainText(description, state).replace(idea, '').trim(),
  );
}

/** A correction of the last try and a fresh start take turns, since a small model clings to its mistakes. */
export function askForFiles(
  system: string,
  context: PlainContext,
  round: HistoryEntry[],
  tries: Try[],
  examples: Example[],
): Move {
  const { state, run, history } = context;
  const task = taskIn(state, run.id);
  const before = knownFiles(beforeAnyWrite(round));
  const latest = tries.at(-1);
  const last = latest && isFaulty(latest) && tries.length % 2 === 1 ? latest : undefined;
  const corrected = [...(last?.files ?? [])].filter(
    ([path, text]) => last?.isInherited || before.get(path) !== text,
  );
  const shown = [...new Map([...knownFiles(round), ...before])].filter(
    ([path]) => !corrected.some(([other]) => other === path),
  );
  const news = round.filter((entry) => entry.role === 'user' && entry !== history[0]);
  // Where the examples show the fault in the job's own code, they say it better than the pipeline's message.
  const standsAlone = !state.project.base && tries[0] !== undefined && isFaulty(tries[0]);
  const request = paragraphs(
    !standsAlone && shown.length > 0 && `The project has these files:\n\n${showFiles(shown)}`,
    requestOf(state, standsAlone ? '' : task.description),
    ...news
      .slice(standsAlone && history.length > round.length ? 1 : 0)
      .map(({ content }) => plainText(content, state)),
  );
  return {
    kind: 'ask',
    prompt: {
      system,
      history: [said(request), ...(last ? [answered(showFiles(corrected)), said(describeFaults(last))] : [])],
      suggested: { temperature: latest ? 0.7 : 0.2, maxOutputTokens: FILES_TOKENS },
    },
    read(reply) {
      const written = filesIn(
        reply,
        state.brief.idea,
        (last ? corrected : shown).map(([path]) => path).join(' '),
      );
      const [known, reads] = [knownFiles(round), callsIn(round, readFileTool)];
      const unknown = state.project.base ? [...written.keys()].filter((path) => !known.has(path)) : [];
      const readOf = (path: string) => reads.findLast((call) => call.arguments.file_path === path);
      // A file that it has not seen would be replaced by a guess.
      if (!unknown.every(readOf)) return unknown.map(readCall);
      const unread = unknown.find((path) => !reads.some((call) => call === readOf(path) && isMissing(call)));
      if (unread)
        return {
          note: `Your reply changed ${unread}, which is too long to be written whole. Leave it as it is.`,
        };
      const [cut] =
        [...written].find(([path, text]) => state.project.base && isFragment(text, before.get(path))) ?? [];
      if (cut)
        return {
          note: `Your reply held only a part of ${cut}. Write all of it, with the lines that stay the same.`,
        };
      if (written.size > 0) return [...writeCalls(written), ...examples.map(trialCall)];
      return {
        note: "Your reply held no file. Write the file's name on one line, then all of its code in a code block.",
      };
    },
  };
}

/** The latest reply's files were held back for a look, and none of those turned out to exist. */
export function writeOfNewFiles(round: HistoryEntry[], state: BuildState): ToolCall[] | undefined {
  const index = round.findLastIndex(({ role }) => role === 'assistant');
  const reads = callsIn(round.slice(index), readFileTool);
  const written = filesIn(round[index]?.content ?? '', state.brief.idea);
  const before = knownFiles(beforeAnyWrite(round));
  const isWhole = ([path, text]: [string, string]) =>
    before.has(path)
      ? !isFragment(text, before.get(path))
      : callsIn(round, readFileTool).some((call) => call.arguments.file_path === path && isMissing(call));
  const isSafe =
    reads.length > 0 && reads.every(isMissing) && written.size > 0 && [...written].every(isWhole);
  return isSafe ? writeCalls(written) : undefined;
}

function isFragment(text: string, original = ''): boolean {
  const [now = 0, was = 0] = [text, original].map(
    (one) => one.split('\n').filter((line) => line.trim()).length,
  );
  return was >= SHORT_FILE_LINES && now < was / 2;
}

const showFiles = (files: [string, string][]) =>
  paragraphs(
    ...files.map(([path, content]) => `${path}\n${fenced(content.trimEnd(), path.split('.').at(-1))}`),
  );

function describeFaults({ trials, refusals }: Try): string {
  const faults = trials
    .filter(({ verdict }) => verdict === 'failed')
    .slice(0, 2)
    .map(({ example: { command, prints, fails }, output }) => {
      const wanted = fails
        ? 'It must print a message and exit with an error status, without a crash.'
        : `It must print exactly: ${prints}`;
      return `\`${command}\` printed:\n${clipOutput(output, OUTPUT_CHARACTERS) || '(nothing)'}\n${wanted}`;
    });
  return paragraphs(
    'That is wrong.',
    ...refusals,
    ...faults,
    'Say in one sentence what the mistake is. Then write the corrected file in full.',
  );
}
