// Replays a real commit through real services, once as it is and once with a break in it.
import { errorMessage, isFinal, oneLine, SetupError, type Job } from '@crewline/contracts';
import { TestStack } from '@crewline/testing';
import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { packProject } from '../../../../services/cli/src/pack-project.ts';
import { plantBreak, type BreakKind } from './planted-break.ts';
import { lazyAgent, ScriptedCoder } from './scripted-coder.ts';
import { checkOutParent, diffArguments, gitBytes } from './source-repository.ts';

export interface ReplayedJob {
  verdict: 'verified' | 'failed' | 'not verified' | 'not run';
  reason: string;
  isAsExpected: boolean;
  testsRan: boolean;
  checks: Job['verification']['checks'];
  seconds: number;
}

export type Replay = { folder: string; commit: string; isAsExpected: boolean; testsRan: boolean } & (
  | { problem: string }
  | { subject: string; fix: ReplayedJob; break: ReplayedJob & { kind: BreakKind; description: string } }
);

/** The patch travels in the coder's calls, and must not set off a compaction or use up the budget. */
const ROOMY = { CREWLINE_CONTEXT_TOKENS: '100000000', CREWLINE_BUDGET_TOKENS: '1000000000' };

/** `targets` is a folder, a commit, a folder, a commit and so on. They share one stack, and so its caches. */
export async function* replayAll(targets: string[], kind?: BreakKind): AsyncIterable<Replay> {
  if (targets.length === 0 || targets.length % 2 !== 0)
    throw new SetupError('--replay takes a folder and a commit, or several such pairs.');
  const stack = await TestStack.start({ services: ['gateway', 'coder', 'tool-executor'], env: ROOMY });
  stack.model.play('', lazyAgent);
  try {
    for (let index = 0; index < targets.length; index += 2) {
      const [folder = '', commit = ''] = targets.slice(index);
      yield await replay(stack, folder, commit, kind).catch((error: unknown) => ({
        folder,
        commit,
        isAsExpected: false,
        testsRan: false,
        problem: errorMessage(error),
      }));
    }
  } finally {
    await stack.stop();
  }
}

async function replay(stack: TestStack, folder: string, commit: string, kind?: BreakKind): Promise<Replay> {
  const fix = await checkOutParent(folder, commit, join(stack.folder, randomUUID()));
  const { tree, ...planted } = await plantBreak(fix, kind);
  const upload = await stack.client.upload((await packProject(join(fix.root, fix.prefix))).archive);
  const apply = async (to: string, expected: ReplayedJob['verdict']) => {
    const coder = new ScriptedCoder(await gitBytes(fix.root, diffArguments(fix, to, '-p', '--binary')));
    const startedAt = Date.now();
    const idea = `${fix.subject} (${randomUUID()})`;
    const job = await ended(stack, await stack.post(coder.script, { idea, upload, pipeline: 'quick' }));
    const outcome = outcomeOf(job, coder);
    const seconds = Math.round((Date.now() - startedAt) / 100) / 10;
    return {
      ...outcome,
      isAsExpected: outcome.verdict === expected,
      checks: job.verification.checks,
      seconds,
    };
  };
  const fixed = await apply(fix.commit, 'verified');
  const broken = await apply(tree, 'failed');
  await rm(fix.root, { recursive: true, force: true });
  return {
    folder,
    commit,
    subject: fix.subject,
    isAsExpected: fixed.isAsExpected && broken.isAsExpected,
    testsRan: fixed.testsRan,
    fix: fixed,
    break: { ...planted, ...broken },
  };
}

/** No clock bounds the wait, since each of the job's commands has its own limit. */
async function ended({ client }: TestStack, { id }: Job): Promise<Job> {
  for (;;) {
    const job = await client.job(id, { wait: 60 });
    if (job.status === 'queued' || job.status === 'running') continue;
    if (!isFinal(job.status)) await client.cancel(id);
    return job;
  }
}

function outcomeOf(job: Job, coder: ScriptedCoder): Pick<ReplayedJob, 'verdict' | 'reason' | 'testsRan'> {
  const { status, checks } = job.verification;
  const said = job.reason && `${job.reason.code}: ${job.reason.message}`;
  if (coder.problem)
    return {
      verdict: 'not run',
      reason: `The change did not apply: ${oneLine(coder.problem, 600)}`,
      testsRan: false,
    };
  if (!isFinal(job.status) || !coder.isApplied)
    return { verdict: 'not run', reason: said ?? `The job is ${job.status}.`, testsRan: false };

  const suites = checks.filter(({ source }) => source === 'project');
  const isInstalled = !checks.some(({ source, status }) => source === 'install' && status !== 'passed');
  const testsRan = suites.some(
    ({ status }) => status === 'passed' || (isInstalled && status !== 'not_checked'),
  );
  const results = checks.map(({ status, note }) => status.replace('_', ' ') + (note && ` (${note})`));
  const reason =
    said ?? (checks.length > 0 ? `Its checks: ${results.join(', ')}.` : 'It found no check to run.');
  const verdict = status === 'passed' ? 'verified' : status === 'failed' ? 'failed' : 'not verified';
  return { verdict, reason, testsRan };
}
