// Runs the commands that the user is told to run, as they are printed.
import { oneLine, type CheckResult } from '@crewline/contracts';
import { inFolder, printRun, type Start } from '@crewline/ecosystems';
import { commandsOf, type Environment } from '@crewline/environment';
import { posix } from 'node:path';
import type { CheckSite } from './check-runner.ts';
import { keptOutput } from './kept-output.ts';
import { findExamples, type Example } from './run/examples.ts';
import type { Finding } from './run/judge.ts';
import { RunFolder, type StartResult } from './run/run-folder.ts';
import { hasCrashed, isUsageMessage, lacksInputFile, rejectsArguments } from './run/signs.ts';
import { readHints } from './run/source-hints.ts';

interface Outcome {
  finding: Finding;
  /** With an example in the place of a command that needs arguments. */
  start: Start;
  /** What failed was the PRD's example. */
  isPrdExample?: true;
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
  const noteOf = ({ start, finding: { note } }: Outcome) =>
    starts.length > 1 && note ? `${inFolder(start.folder, start.command)}: ${note}` : note;
  const output = [...new Set(shown.map(({ finding }) => finding.output))].join('\n');
  const result: CheckResult = {
    source: 'run',
    task: null,
    command: howToRun.join(' && '),
    status: status === 'failed' && (await failedBefore(site, commit, outcomes)) ? 'failed_before' : status,
    note: oneLine(shown.map(noteOf).filter(Boolean).join('; '), 500),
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

  const results = await folder.start(starts);
  const outcomes = [];
  for (const [index, start] of starts.entries()) {
    const withoutArguments = results[index];
    if (!withoutArguments) continue;
    const examples = withoutArguments.isServer ? [] : findExamples(start, [...documents, hints.readme]);
    const attempt = async ({ command }: Example) => {
      if (await site.refusalFor([inFolder(start.folder, command)])) return undefined;
      return (await folder.start([{ ...start, command }]))[0];
    };
    const isAbsent = (word: string) => !hints.paths.includes(posix.join(start.folder, word));
    outcomes.push(await withExamples(start, withoutArguments, examples, { attempt, isAbsent }));
  }
  return outcomes;
}

interface ExampleRunner {
  attempt: (example: Example) => Promise<StartResult | undefined>;
  isAbsent: (word: string) => boolean;
}

/** A program that works without arguments is held only to the PRD's Example, since printing its help shows little. */
async function withExamples(
  start: Start,
  withoutArguments: StartResult,
  examples: Example[],
  runner: ExampleRunner,
): Promise<Outcome> {
  const needsArguments = withoutArguments.status === 'failed' && withoutArguments.exitCode !== null;
  if (!needsArguments && withoutArguments.status !== 'passed') return { finding: withoutArguments, start };
  const isOfUse = !needsArguments && withoutArguments.output.trim() !== '';
  for (const example of examples.filter(({ isPromised }) => isPromised || needsArguments)) {
    const result = await runner.attempt(example);
    const tried = { ...start, command: example.command };
    if (result?.status === 'passed')
      return isOfUse ? { finding: withoutArguments, start } : { finding: result, start: tried };
    if (!result || !example.isPromised) continue;
    if (result.status === 'not_checked')
      return { finding: needsArguments ? result : withoutArguments, start };
    const absent = example.words.map((word) => word.replace(/^--?[\w-]+=/, '')).filter(runner.isAbsent);
    if (lacksInputFile(result.output, absent) || !isBroken(result)) continue;
    const note = `the PRD's example, ${example.command}, fails: ${result.note}`;
    return {
      finding: { status: 'failed', note, output: `$ ${example.command}\n${result.output}` },
      start,
      isPrdExample: true,
    };
  }
  if (!needsArguments || isKilled(withoutArguments) || !isUsageMessage(withoutArguments.output))
    return { finding: withoutArguments, start };
  const note = 'it prints how to use it; no example with arguments could be run';
  return { finding: { status: 'passed', note, output: withoutArguments.output }, start };
}

/** From 126 up, a status means that the program could not be started, or died of a signal. */
const isKilled = ({ exitCode }: StartResult) => exitCode !== null && exitCode >= 126 && exitCode < 160;

/** A program may also end with a failure by design, as a linter does. */
const isBroken = (result: StartResult) =>
  result.exitCode === null ||
  isKilled(result) ||
  hasCrashed(result.output) ||
  rejectsArguments(result.output);

/** Only if the starting commit printed the same commands, and each one that fails now failed there. */
async function failedBefore(site: CheckSite, commit: string, outcomes: Outcome[]): Promise<boolean> {
  const { base } = site.installer.site;
  const failed = outcomes.filter(({ finding }) => finding.status === 'failed');
  // The PRD's example is this job's own promise, and may name what the job was to add.
  if (!base || failed.some(({ isPrdExample }) => isPrdExample)) return false;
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
