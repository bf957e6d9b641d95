// A coder's work in plain replies: read the files, write whole ones, try examples on them, and keep the best try.
import {
  answered,
  said,
  addCheckTool,
  clipOutput,
  isProjectPath,
  oneLine,
  readFileTool,
  runCommandTool,
  taskCompleteTool,
  type HistoryEntry,
  type ToolCall,
} from '@crewline/contracts';
import { EVIDENCE_TASK, fenced, paragraphs, taskIn, toolsFor } from '@crewline/pipeline';
import {
  askForExamples,
  checkFor,
  examplesIn,
  isUsersOwn,
  listRequirements,
  usersWords,
  type Example,
} from './examples.ts';
import { filesIn, pathsIn, writeCalls } from './file-blocks.ts';
import { callOf, callsIn, plainText, type Move, type Scene } from './move.ts';
import {
  beforeAnyWrite,
  bestOf,
  isFaulty,
  knownFiles,
  trialsIn,
  triesIn,
  type Trial,
  type Try,
} from './tries.ts';

const MAX_TRIES = 6;
const MAX_REPAIR_TRIES = 2;
const MAX_READ_FILES = 6;
const FILES_TOKENS = 4_096;
const TRIAL_SECONDS = 20;
const OUTPUT_CHARACTERS = 600;

const NO_EXAMPLES = 'echo The model gave no examples.';
const NO_FILE =
  "Your reply held no file. Write the file's name on one line, then all of its code in a code block.";

export function build(system: string, scene: Scene): Move {
  const { state, run, history } = scene;
  const task = taskIn(state, run.id);
  // A round begins whenever the coder is told something.
  const round = history.slice(
    history.findLastIndex(({ role, content }) => role === 'user' && content !== NO_FILE),
  );
  const examples = history.flatMap((entry) => (isExamples(entry) ? examplesIn(entry.content, state) : []));
  const own = triesIn(round, examples, state);
  const isRepair = task.isRepair || history.length > round.length;
  const act = (calls: ToolCall[]): Move => ({ kind: 'act', calls });

  if (callsIn(round, taskCompleteTool).length > 0 && own.length > 0)
    return act([callOf(taskCompleteTool, { result: 'Wrote what could be written.' })]);
  const mustLook =
    (task.base !== null || isRepair) && own.length === 0 && callsIn(round, readFileTool).length === 0;
  const looking = mustLook && look(scene);
  if (looking) return looking;
  // Code that is under repair is tried before it is changed, so that a repair which is worse can be undone.
  if ((own.length > 0 || isRepair) && !history.some(isExamples))
    return askForExamples(state, '', (given) => (given.length > 0 ? given.map(trialCall) : [nothingToTry()]));
  const start = beforeAnyWrite(round);
  const inherited: Try = {
    files: knownFiles(start),
    trials: trialsIn(start, examples, state),
    refusals: [],
    isInherited: true,
  };
  if (isRepair && own.length === 0 && inherited.trials.length < examples.length)
    return act(examples.map(trialCall));
  if (task.title === EVIDENCE_TASK && history.length === round.length)
    return act(finish(scene, inherited, inherited));

  const latest = own.at(-1);
  const tries = isRepair ? [inherited, ...own] : own;
  if (!latest || (isFaulty(latest) && own.length < (isRepair ? MAX_REPAIR_TRIES : MAX_TRIES)))
    return askForFiles(system, scene, round, tries, examples);
  return act(finish(scene, bestOf(tries, state) ?? latest, latest));
}

/** A reply with no call would end the run. */
const nothingToTry = () => callOf(runCommandTool, { command: NO_EXAMPLES });

const trialCall = (example: Example) =>
  callOf(runCommandTool, { command: checkFor(example), timeout_seconds: TRIAL_SECONDS });

const isExamples = (entry: HistoryEntry) =>
  entry.role === 'assistant' &&
  entry.calls.length > 0 &&
  entry.calls.every(({ name }) => name === runCommandTool.name) &&
  (entry.content.includes('"prints"') || entry.calls[0]?.arguments.command === NO_EXAMPLES);

/** In the user's own code the model chooses what to read. In the job's code all of it is read. */
function look({ state, run, history }: Scene): Move | undefined {
  const { conflicts, description } = taskIn(state, run.id);
  const known = [
    ...conflicts,
    ...pathsIn(state.brief.idea),
    ...knownFiles(history).keys(),
    ...state.tasks.flatMap(({ files }) => files),
  ];
  const read = (chosen: string[]) =>
    [...new Set([...known, ...chosen])]
      .filter(isProjectPath)
      .slice(0, MAX_READ_FILES)
      .map((path) => callOf(readFileTool, { file_path: path }));
  if (!state.project.base) return known.length > 0 ? { kind: 'act', calls: read([]) } : undefined;
  return {
    kind: 'ask',
    prompt: {
      system:
        'Name the files that must be changed for the request, three at most: one path on each line, and nothing else.',
      history: [said(paragraphs(state.project.overview, requestOf(state, description)))],
      suggested: { temperature: 0.2, maxOutputTokens: 256 },
    },
    // The last guess makes sure that this step counts as done.
    read: (reply) => read([...pathsIn(reply), 'README.md']),
  };
}

/** The user's words come last, where a small model heeds them most. */
function requestOf(state: Scene['state'], description: string): string {
  const { idea, check } = state.brief;
  const requirements = listRequirements(state);
  const task = plainText(description, state).replace(idea, '').trim();
  return paragraphs(
    requirements && `Requirements:\n${requirements}`,
    usersWords(state),
    check && `This command must succeed: ${check}`,
    task,
  );
}

/** A correction of the last try and a fresh start take turns, since a small model clings to its mistakes. */
function askForFiles(
  system: string,
  scene: Scene,
  round: HistoryEntry[],
  tries: Try[],
  examples: Example[],
): Move {
  const { state, run, history } = scene;
  const files = knownFiles(beforeAnyWrite(round));
  const latest = tries.at(-1);
  const last = latest && isFaulty(latest) && tries.length % 2 === 1 ? latest : undefined;
  // Where the examples show the fault in the job's own code, they say it better than the pipeline's message.
  const standsAlone = !state.project.base && tries[0] !== undefined && isFaulty(tries[0]);
  const news = round.filter((entry) => entry.role === 'user' && entry !== history[0]);
  const request = standsAlone
    ? requestOf(state, '')
    : paragraphs(
        files.size > 0 && `The project has these files:\n\n${showFiles(files)}`,
        requestOf(state, taskIn(state, run.id).description),
        ...news.map(({ content }) => plainText(content, state)),
      );
  const correction = last ? [answered(showFiles(last.files)), said(describeFaults(last))] : [];
  return {
    kind: 'ask',
    prompt: {
      system,
      history: [said(request), ...correction],
      suggested: { temperature: latest ? 0.7 : 0.2, maxOutputTokens: FILES_TOKENS },
    },
    read(reply) {
      const written = filesIn(reply, state.brief.idea, [...(last?.files ?? files).keys()].join(' '));
      // It has not seen such a file, and would replace the whole with a guess.
      const isUnseen = (path: string) => !files.has(path) && pathsIn(state.project.overview).includes(path);
      const unseen = [...written.keys()].filter(isUnseen);
      const hasAsked = (path: string) =>
        callsIn(round, readFileTool).some((call) => call.arguments.file_path === path);
      if (tries.length === 0 && !unseen.every(hasAsked))
        return unseen.map((path) => callOf(readFileTool, { file_path: path }));
      for (const path of unseen) written.delete(path);
      return written.size > 0 ? [...writeCalls(written), ...examples.map(trialCall)] : { note: NO_FILE };
    },
  };
}

const showFiles = (files: Map<string, string>) =>
  paragraphs(
    ...[...files].map(([path, content]) => `${path}\n${fenced(content.trimEnd(), path.split('.').at(-1))}`),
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

/** The user's examples become checks, and so do the guesses that came true. Each other guess is a gap. */
function finish({ state, run }: Scene, { files, trials }: Try, latest: Try): ToolCall[] {
  const restored = new Map([...files].filter(([path, content]) => latest.files.get(path) !== content));
  const takesChecks = toolsFor(state, run).includes(addCheckTool);
  const isCheck = ({ example, verdict }: Trial) =>
    verdict === 'passed' || (takesChecks && isUsersOwn(example, state));
  const checks = trials
    .filter((trial) => takesChecks && isCheck(trial))
    .map(({ example }) =>
      callOf(addCheckTool, {
        requirement: example.requirement ?? example.command,
        command: checkFor(example),
      }),
    );
  const gaps = trials
    .filter((trial) => !isCheck(trial))
    .map(({ example: { command, prints, fails }, output }) => {
      const expected = fails ? 'an error message' : JSON.stringify(prints);
      return `The model expected ${expected} from \`${command}\`, which printed ${JSON.stringify(oneLine(output, 120))}. Check which is right.`;
    });
  const passed = trials.filter(({ verdict }) => verdict === 'passed').length;
  const result = `Wrote the code, on which ${passed} of ${trials.length} examples hold.`;
  return [...writeCalls(restored), ...checks, callOf(taskCompleteTool, { result, gaps })];
}
