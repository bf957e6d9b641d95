import { isTransient, type CrewlineClient } from '@crewline/client';
import { addUsage, errorMessage, noUsage, type Job } from '@crewline/contracts';
import type { Settings } from '@crewline/settings';
import { until } from '@crewline/testing';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { askBareModel, BARE } from './bare-model.ts';
import { startStack, type EvalStack } from './eval-stack.ts';
import type { HiddenTests } from './hidden-tests.ts';
import type { EvalJob } from './jobs.ts';
import { JOB_FILE, type Attempt } from './out-folder.ts';
import { repeatedInput } from './repeated-input.ts';
import { countPassed, outcomeOf, type Score } from './score.ts';
import { StandInUser } from './stand-in-user.ts';

interface AttemptContext {
  settings: Settings;
  hiddenTests: HiddenTests;
  isLocal: boolean;
}

/** Has Crewline build one job, and tests what comes back. */
export async function scoreAttempt(attempt: Attempt, context: AttemptContext): Promise<Score> {
  const { job, pipeline, folder } = attempt;
  const score: Score = {
    job: job.name,
    pipeline,
    isPossible: job.isPossible,
    outcome: 'not_run',
    reason: null,
    questions: 0,
    tests: [],
    usage: noUsage,
    inputCharacters: { all: 0, repeated: 0 },
    seconds: 0,
  };
  try {
    await requireTestable(job, context.hiddenTests);
    Object.assign(
      score,
      await (pipeline === BARE ? askBareModel(attempt, context.settings) : build(attempt, context)),
    );
    if (score.outcome === 'not_run') return score;
    return {
      ...score,
      tests: await context.hiddenTests.run(job, [join(folder, 'result/code')].filter(existsSync)),
    };
  } catch (error) {
    return { ...score, outcome: 'not_run', reason: errorMessage(error) };
  }
}

/** Without this, a missing compiler or browser would be paid for in tokens and then blamed on the model. */
async function requireTestable(job: EvalJob, hiddenTests: HiddenTests): Promise<void> {
  if (!job.isPossible) return;
  const failed = (await hiddenTests.run(job, [job.project, job.references[0]])).find(
    ({ failure }) => failure,
  );
  if (failed) throw new Error(`Even the reference fails on this machine: ${failed.failure}`);
  if (job.ownTests && countPassed(await hiddenTests.run(job, [job.project])) > 0)
    throw new Error("The commit's tests pass without its change, so they cannot judge another.");
}

async function build(attempt: Attempt, { settings, isLocal }: AttemptContext): Promise<Partial<Score>> {
  await using stack = await startStack(settings, attempt.folder, isLocal);
  console.error(`${attempt.job.name} (${attempt.pipeline}) is running at ${stack.url}`);
  const user = new StandInUser(attempt.job.notes);
  const startedAt = Date.now();
  let usage = noUsage;
  let last: Job | undefined;
  for (const ideaFile of attempt.job.ideaFiles) {
    last = await replyUntilEnded(stack.client, await submit(stack, attempt, ideaFile, last), user);
    usage = addUsage(usage, last.usage);
    if (last.status !== 'succeeded') break;
  }
  if (!last) throw new Error('The job has no idea.md.');
  const seconds = (Date.now() - startedAt) / 1000;
  writeFileSync(join(attempt.folder, JOB_FILE), `${JSON.stringify(last, null, 2)}\n`);
  await stack.crewline(['get', last.id, '--out', join(attempt.folder, 'result')]);
  return {
    outcome: outcomeOf(last),
    reason: last.reason && `${last.reason.code}: ${last.reason.message}`,
    questions: user.questions,
    usage,
    inputCharacters: repeatedInput(await stack.requests()),
    seconds,
  };
}

function submit(
  stack: EvalStack,
  { job, pipeline }: Attempt,
  ideaFile: string,
  parent?: Job,
): Promise<string> {
  const from = parent?.id ?? job.project;
  return stack.crewline([
    'submit',
    '--file',
    ideaFile,
    '--pipeline',
    pipeline,
    ...(from ? ['--from', from] : []),
  ]);
}

/** Waits, for as long as it takes, until the job ends or pauses. */
async function replyUntilEnded(client: CrewlineClient, id: string, user: StandInUser): Promise<Job> {
  const look = () =>
    client.job(id, { wait: 30 }).catch((error: unknown) => {
      if (isTransient(error)) return null;
      throw error;
    });
  for (;;) {
    const job = await until(look);
    if (job.status === 'input_required' && job.input) await client.reply(id, user.reply(job.input));
    else if (job.status !== 'queued' && job.status !== 'running') return job;
  }
}
