// A coder's work in plain replies: read the files, write whole ones, try examples on them, and keep the best try.
import {
  addCheckTool,
  oneLine,
  readFileTool,
  runCommandTool,
  taskCompleteTool,
  type HistoryEntry,
  type ToolCall,
} from '@crewline/contracts';
import { EVIDENCE_TASK, taskIn, toolsFor } from '@crewline/pipeline';
import { askForFiles, readFilesFirst, writeOfNewFiles } from './ask-for-files.ts';
import { askForExamples, checkFor, examplesIn, isUsersOwn, trialCall } from './examples.ts';
import { writeCalls } from './file-blocks.ts';
import { callOf, callsIn, type Move, type PlainContext } from './move.ts';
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

const NO_EXAMPLES = 'echo The model gave no examples.';

/** A note on an unusable reply belongs to the round that it is in. */
const beginsRound = ({ role, content }: HistoryEntry) => role === 'user' && !content.startsWith('Your reply');

export function build(system: string, context: PlainContext): Move {
  const { state, run, history } = context;
  const task = taskIn(state, run.id);
  // A round begins whenever the coder is told something.
  const round = history.slice(history.findLastIndex(beginsRound));
  const examples = history.flatMap((entry) => (isExamples(entry) ? examplesIn(entry.content, state) : []));
  const own = triesIn(round, examples, state);
  const isRepair = task.isRepair || history.length > round.length;
  const act = (calls: ToolCall[]): Move => ({ kind: 'act', calls });

  const held = writeOfNewFiles(round, state);
  if (held) return act([...held, ...examples.map(trialCall)]);
  const mustLook =
    (task.base !== null || isRepair) && own.length === 0 && callsIn(round, readFileTool).length === 0;
  const looking = mustLook && readFilesFirst(context);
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
    return act(finish(context, inherited, inherited));

  const latest = own.at(-1);
  const tries = isRepair ? [inherited, ...own] : own;
  if (!latest || (isFaulty(latest) && own.length < (isRepair ? MAX_REPAIR_TRIES : MAX_TRIES)))
    return askForFiles(system, context, round, tries, examples);
  const calls = finish(context, bestOf(tries, state) ?? latest, latest);
  // An end is refused when a call beside it fails, and that call would fail again.
  return act(callsIn(round, taskCompleteTool).length > 0 ? calls.slice(-1) : calls);
}

/** A reply with no call would end the run. */
const nothingToTry = () => callOf(runCommandTool, { command: NO_EXAMPLES });

const isExamples = (entry: HistoryEntry) =>
  entry.role === 'assistant' &&
  entry.calls.length > 0 &&
  entry.calls.every(({ name }) => name === runCommandTool.name) &&
  (entry.content.includes('"prints"') || entry.calls[0]?.arguments.command === NO_EXAMPLES);

/** The user's examples become checks, and so do the guesses that came true. Each other guess is a gap. */
function finish({ state, run }: PlainContext, { files, trials, refusals }: Try, latest: Try): ToolCall[] {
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
  return [
    ...writeCalls(restored),
    ...checks,
    callOf(taskCompleteTool, { result, gaps: [...refusals.map((text) => oneLine(text)), ...gaps] }),
  ];
}
