// Runs the commands that the user is told to run, as they are printed.
import { oneLine, type CheckResult } from '@crewline/contracts';
import { inFolder, printRun, type Start } from '@crewline/ecosystems';
import { commandsOf, type Environment } from '@crewline/environment';
import { posix } from 'node:path';
import type { CheckSite } from './check-runner.ts';
import { findExamples, type Example } from './run/examples.ts';
import type { Finding } from './run/judge.ts';
import { RunFolder, type Trial } from './run/run-folder.ts';
import { hasCrashed, isUsageMessage, lacksInputFile, rejectsArguments } from './run/signs.ts';
import { readHints } from './run/source-hints.ts';
import { keptOutput } from './verdict.ts';

interface Outcome {
  finding: Finding;
  /** With an example in the place of a command that needs arguments. */
  start: Start;
  /** What failed was the PRD's example. */
  breaksPromise?: true;
}

/**
 * Null result: the project has no run command, or its own checks already open its page. `documents` are texts that
 * may hold example commands, beside the project's README.
 */
export async function checkRunCommand(
  site: CheckSite,
  commit: string,
  documents: string[],
): Promise<{ result: CheckResult | null; howToRun: string[] }> {
  const environment = await site.installer.describe(commit);
  const { run, checks } = environment;
  const isChecked = ({ folder, pageCheck }: Start) =>
    pageCheck && checks.includes(inFolder(folder, pageCheck));
  const starts = run.starts.filter((start) => !isChecked(start));
  if (starts.length === 0) return { result: null, howToRun: environment.howToRun };

  const outcomes = await tryStarts(site, commit, environment, starts, documents);
  const howToRun = printRun({
    ...run,
    starts: run.starts.map((start) => outcomes[starts.indexOf(start)]?.start ?? start),
  });
  const worst = (['failed', 'not_checked', 'passed'] as const)
    .map((status) => outcomes.filter(({ finding }) => finding.status === status))
    .find(({ length }) => length > 0);
  const shown = worst ?? outcomes;
  const status = shown[0]?.finding.status ?? 'not_checked';
  const named = ({ start, finding: { note } }: Outcome) =>
    starts.length > 1 && note ? `${inFolder(start.folder, start.command)}: ${note}` : note;
  const output = [...new Set(shown.map(({ finding }) => finding.output))].join('\n');
  const result: CheckResult = {
    source: 'run',
    task: null,
    command: howToRun.join(' && '),
    status: status === 'failed' && (await failedBefore(site, commit, outcomes)) ? 'failed_before' : status,
    note: oneLine(shown.map(named).filter(Boolean).join('; '), 500),
    output: keptOutput(output, status),
  };
  return { result, howToRun };
}

async function tryStarts(
  site: CheckSite,
  commit: string,
  environment: Environment,
  starts: Start[],
  documents: string[],
): Promise<Outcome[]> {
  const forAll = (finding: Finding) => starts.map((start) => ({ finding, start }));
  const refusal = await site.refusalFor([
    ...new Set([
      ...commandsOf(environment),
      ...environment.run.setUps.flatMap(({ command, afterCached }) => [command, afterCached ?? command]),
      ...starts.map(({ folder, command, pageCheck }) => inFolder(folder, pageCheck ?? command)),
    ]),
  ]);
  if (refusal) return forAll({ status: 'not_checked', note: refusal, output: '' });

  const hints = await readHints(site.installer.site.folder.repository, commit);
  await using folder = new RunFolder(site.installer, commit, environment, hints);
  const problem = await folder.setUp();
  if (problem) return forAll(problem);

  const trials = await folder.start(starts);
  const outcomes = [];
  for (const [index, start] of starts.entries()) {
    const bare = trials[index];
    if (!bare) continue;
    const examples = bare.isServer ? [] : findExamples(start, [...documents, hints.readme]);
    const attempt = async ({ command }: Example) => {
      if (await site.refusalFor([inFolder(start.folder, command)])) return undefined;
      return (await folder.start([{ ...start, command }]))[0];
    };
    const isAbsent = (word: string) => !hints.paths.includes(posix.join(start.folder, word));
    outcomes.push(await withExamples(start, bare, examples, { attempt, isAbsent }));
  }
  return outcomes;
}

interface Means {
  attempt: (example: Example) => Promise<Trial | undefined>;
  isAbsent: (word: string) => boolean;
}

/** A program that works without arguments is held only to the PRD's Example, since printing its help shows little. */
async function withExamples(start: Start, bare: Trial, examples: Example[], means: Means): Promise<Outcome> {
  const needsArguments = bare.status === 'failed' && bare.exitCode !== null;
  if (!needsArguments && bare.status !== 'passed') return { finding: bare, start };
  for (const example of examples.filter(({ isPromised }) => isPromised || needsArguments)) {
    const trial = await means.attempt(example);
    const tried = { ...start, command: example.command };
    if (trial?.status === 'passed')
      return needsArguments ? { finding: trial, start: tried } : { finding: bare, start };
    if (!trial || !example.isPromised) continue;
    if (trial.status === 'not_checked') return { finding: needsArguments ? trial : bare, start };
    const absent = example.words.map((word) => word.replace(/^--?[\w-]+=/, '')).filter(means.isAbsent);
    if (lacksInputFile(trial.output, absent) || !isBroken(trial)) continue;
    const note = `the PRD's example, ${example.command}, fails: ${trial.note}`;
    return {
      finding: { status: 'failed', note, output: `$ ${example.command}\n${trial.output}` },
      start,
      breaksPromise: true,
    };
  }
  if (!needsArguments || isKilled(bare) || !isUsageMessage(bare.output)) return { finding: bare, start };
  const note = 'it prints how to use it; no example with arguments could be run';
  return { finding: { status: 'passed', note, output: bare.output }, start };
}

/** From 126 up, a status means that the program could not be started, or died of a signal. */
const isKilled = ({ exitCode }: Trial) => exitCode !== null && exitCode >= 126 && exitCode < 160;

/** A program may also end with a failure by design, as a linter does. */
const isBroken = (trial: Trial) =>
  trial.exitCode === null || isKilled(trial) || hasCrashed(trial.output) || rejectsArguments(trial.output);

/** Only if the starting commit printed the same commands, and each one that fails now failed there. */
async function failedBefore(site: CheckSite, commit: string, outcomes: Outcome[]): Promise<boolean> {
  const { base } = site.installer.site;
  const failed = outcomes.filter(({ finding }) => finding.status === 'failed');
  // The PRD's example is this job's own promise, and may name what the job was to add.
  if (!base || failed.some(({ breaksPromise }) => breaksPromise)) return false;
  if (base === commit) return true;
  const environment = await site.installer.describe(base);
  const same = (a: Start, b: Start) => a.folder === b.folder && a.command === b.command;
  const { starts } = environment.run;
  if (!failed.every(({ start }) => starts.some((other) => same(start, other)))) return false;
  const earlier = await tryStarts(site, base, environment, starts, []);
  return failed.every(({ start }) =>
    earlier.some((other) => same(start, other.start) && other.finding.status === 'failed'),
  );
}
