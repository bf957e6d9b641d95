import { errorMessage, SetupError } from '@crewline/contracts';
import { loadSettings, modelProblem } from '@crewline/settings';
import { Command, Option } from 'commander';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pMap from 'p-map';
import { wholeNumber } from '../../../services/cli/src/commands/flags.ts';
import { scoreAttempt } from './attempt.ts';
import { HiddenTests } from './hidden-tests.ts';
import { loadJobs, type EvalJob } from './jobs.ts';
import { loadScores, planAttempts, saveScore } from './out-folder.ts';
import { plantBugs, type PlantedBug } from './planted-bugs.ts';
import { breakKinds, type BreakKind } from './replay/planted-break.ts';
import { describeReplay, describeTotals } from './replay/replay-report.ts';
import { replayAll, type Replay } from './replay/replay.ts';
import { reportedFix } from './replay/reported-fix.ts';
import { describeScores, describeTrials, summaryOf, verdictLine } from './report.ts';
import { verdictOf, type Score } from './score.ts';
import { selfCheck } from './self-check.ts';

interface Flags {
  pipeline: string;
  parallel: number;
  out?: string;
  local?: boolean;
  small?: boolean;
  large?: boolean;
  selfCheck?: boolean;
  report?: string;
  replay?: boolean;
  ask?: string;
  tests?: string;
  bugs?: string;
  break?: BreakKind;
  json?: boolean;
}

async function evaluate(jobs: EvalJob[], out: string, flags: Flags): Promise<Score[]> {
  const settings = loadSettings();
  const problem = !flags.local && modelProblem(settings);
  if (problem) throw new SetupError(problem);
  const pipelines = [...new Set(flags.pipeline.split(',').map((name) => name.trim()))];
  await using hiddenTests = await HiddenTests.open(settings);
  return await pMap(
    planAttempts(out, jobs, pipelines),
    async (attempt) => {
      const score = await scoreAttempt(attempt, { settings, hiddenTests, isLocal: !!flags.local });
      saveScore(attempt, score);
      console.error(verdictLine(score));
      return score;
    },
    { concurrency: flags.parallel },
  );
}

async function replayCommits(targets: string[], flags: Flags): Promise<boolean> {
  const replays: Replay[] = [];
  for await (const replay of replayAll(targets, flags.break)) {
    replays.push(replay);
    (flags.json ? console.error : console.log)(`${describeReplay(replay)}\n`);
  }
  console.log(flags.json ? JSON.stringify(replays, null, 2) : describeTotals(replays));
  return replays.every(({ isAsExpected }) => isAsExpected);
}

async function tryPlantedBugs(out: string, flags: Flags): Promise<boolean> {
  const bugs: PlantedBug[] = [];
  for await (const bug of plantBugs(out)) {
    bugs.push(bug);
    console.error(
      `${bug.isCaught ? 'caught' : 'MISSED'}  ${bug.attempt} ${bug.requirement}: ${bug.description}`,
    );
  }
  const caught = bugs.filter(({ isCaught }) => isCaught).length;
  console.log(
    flags.json ? JSON.stringify(bugs, null, 2) : `The jobs' tests caught ${caught} of ${bugs.length} bugs.`,
  );
  return caught === bugs.length;
}

function printScores(scores: Score[], flags: Flags): boolean {
  console.log(flags.json ? JSON.stringify(summaryOf(scores), null, 2) : describeScores(scores));
  return scores.length > 0 && scores.every((score) => verdictOf(score) === 'right');
}

/** Returns whether all was as it should be. */
async function main(names: string[], flags: Flags, scratch: string): Promise<boolean> {
  if (flags.replay && !flags.ask) {
    if (flags.out || flags.local || flags.selfCheck)
      throw new SetupError('--replay takes --out, --local and --self-check only with --ask.');
    return replayCommits(names, flags);
  }
  if (flags.bugs) return tryPlantedBugs(flags.bugs, flags);
  if (flags.report) {
    const kept = loadScores(flags.report);
    return printScores(names.length > 0 ? kept.filter(({ job }) => names.includes(job)) : kept, flags);
  }
  const jobs = flags.ask
    ? [await reportedFix(names, { report: flags.ask, command: flags.tests }, scratch)]
    : loadJobs(names, flags.small ? 'small' : flags.large ? 'large' : undefined);
  if (flags.selfCheck) {
    await using hiddenTests = await HiddenTests.open(loadSettings());
    const trials = (
      await pMap(jobs, (job) => selfCheck(job, hiddenTests), { concurrency: flags.parallel })
    ).flat();
    console.log(flags.json ? JSON.stringify(trials, null, 2) : describeTrials(trials));
    return trials.every(({ isAsExpected }) => isAsExpected);
  }
  return printScores(await evaluate(jobs, flags.out ?? join(scratch, 'out'), flags), flags);
}

const command = new Command('npm run eval --')
  .description('Has the configured model build a suite of jobs, and judges the results by hidden tests.')
  .argument('[job...]', 'folders of tests/eval/jobs (default: all); with --replay, pairs of DIR COMMIT')
  .option(
    '--pipeline <names>',
    'the pipelines to compare, separated by commas; `bare` is the model alone',
    'default,quick',
  )
  .option('--parallel <n>', 'how many jobs run at once', wholeNumber, 1)
  .option('--out <folder>', "keep each job's result, log, requests and score")
  .option('--local', 'use an open model on this machine')
  .option('--small', 'take the five jobs for small models in place of the others')
  .option('--large', 'take the three large projects in place of the others')
  .option('--self-check', 'try the hidden tests on the references and on an empty project, with no model')
  .addOption(
    new Option('--report <folder>', 'run nothing; report what --out has kept').conflicts([
      'selfCheck',
      'out',
    ]),
  )
  .addOption(
    new Option('--replay', "apply a repository's real commit, then a broken one, with no model").conflicts(
      'report',
    ),
  )
  .option('--ask <report>', 'with --replay, have the model make the change from this report')
  .option('--tests <command>', "with --ask, what installs the project and runs the commit's tests")
  .addOption(
    new Option('--break <kind>', 'the break that --replay plants (default: the first that fits)').choices(
      breakKinds,
    ),
  )
  .option('--bugs <folder>', "plant each kept result's bugs.json, and count what its tests catch")
  .option('--json', 'print the figures as JSON')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse();

const scratch = mkdtempSync(join(tmpdir(), 'crewline-eval-'));
try {
  process.chdir(process.env.INIT_CWD ?? '.');
  process.exitCode = (await main(command.args, command.opts<Flags>(), scratch)) ? 0 : 1;
} catch (error) {
  console.error(errorMessage(error));
  process.exitCode = 2;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
