import { SetupError, StoreError } from '@crewline/contracts';
import {
  buildOf,
  folderOf,
  type JobState,
  type StepEvent,
  type StepKindOn,
  type StepOutcome,
} from '@crewline/pipeline';
import { RemoteError } from '@crewline/remotes';
import type { StepContext } from '@crewline/runtime';
import { findSecrets, type SecretMask } from '@crewline/secrets';
import { lock, secretMaskFor, type JobFolder } from '@crewline/workspace';
import { existsSync } from 'node:fs';
import { ConfirmationNeeded } from './permission.ts';
import { restoreFolder } from './restore-folder.ts';
import { StepCopy } from './step-copy.ts';
import type { BuildInput, Services, StepInput } from './step-input.ts';
import { runBaseline } from './steps/baseline.ts';
import { checkTask } from './steps/check-task.ts';
import { deleteJob } from './steps/delete-job.ts';
import { deliver } from './steps/deliver.ts';
import { discoverTools } from './steps/discover-tools.ts';
import { finalise } from './steps/finalise.ts';
import { judgeAttempt } from './steps/judge-attempt.ts';
import { mergeTask } from './steps/merge-task.ts';
import { prepareJob, prepareTask } from './steps/prepare.ts';
import { rebase } from './steps/rebase.ts';
import { runHooks } from './steps/run-hooks.ts';
import { runTools } from './steps/run-tools.ts';
import { collectTests, prepareTester } from './steps/tester.ts';
import { undoChanges } from './steps/undo-changes.ts';
import { verify } from './steps/verify.ts';

type Kind = StepKindOn<'tool-executor'>;
type Input = StepInput<keyof Services>;

const ofBuild =
  <Result>(handler: (input: BuildInput<keyof Services>) => Result) =>
  (input: Input) =>
    handler({ ...input, state: buildOf(input.state) });

const handlers: { [Each in Kind]: (input: Input) => Promise<StepEvent<Each>> } = {
  tools: runTools,
  discover: discoverTools,
  undo: undoChanges,
  prepare: ofBuild(prepareJob),
  baseline: ofBuild(runBaseline),
  hooks: ofBuild(runHooks),
  'prepare-task': ofBuild(prepareTask),
  check: ofBuild(checkTask),
  judge: ofBuild(judgeAttempt),
  merge: ofBuild(mergeTask),
  'prepare-tester': ofBuild(prepareTester),
  'collect-tests': ofBuild(collectTests),
  verify: ofBuild(verify),
  deliver: ofBuild(deliver),
  rebase: ofBuild(rebase),
  finalise: ofBuild(finalise),
  delete: deleteJob,
};

export async function handleStep(services: Services, context: StepContext): Promise<StepOutcome> {
  const { files, disk } = services;
  // Redis cannot fence a disk: a worker that was frozen past its lock may still be at work here.
  using _ = await lock(files.folder(context.state.id).lockFile(context.step.lane), context.signal);
  const state = await context.reload();
  if (!state) return { event: { type: 'yielded' } };
  const folder = state.ending ? files.folder(state.id) : await files.open(state);
  const input = { ...services, ...context, state, folder, secrets: await secretsOf(state, folder) };
  if (!disk) return { event: await runHandler({ ...input, noteChange() {} }, restoreIfMissing) };

  const copy = new StepCopy(input, disk);
  const elsewhere = await copy.nextDisk();
  if (elsewhere) return { event: { type: 'yielded' }, stored: elsewhere };
  const event = await runHandler({ ...input, advance: copy.advance, noteChange: copy.noteChange }, () =>
    copy.open(),
  );
  return { event, stored: await copy.close(event) };
}

/** The lane's branch has all the work that was ever checked in it. */
async function restoreIfMissing(input: Input): Promise<void> {
  const { state, step, folder } = input;
  const saved =
    state.kind === 'build' &&
    ['tools', 'check', 'collect-tests'].includes(step.kind) &&
    folderOf(state, step);
  if (!saved || existsSync(folder.checkout(saved.lane).folder)) return;
  await folder.repository.ensure();
  await restoreFolder(input, saved, (await folder.repository.branch(saved.lane)) ?? saved.start);
}

async function runHandler(input: Input, openFolder: (input: Input) => Promise<void>): Promise<StepEvent> {
  try {
    await openFolder(input);
    return await handlers[input.step.kind as Kind](input);
  } catch (error) {
    if (error instanceof ConfirmationNeeded) return { type: 'confirmation_needed', calls: error.calls };
    if (error instanceof RemoteError)
      return {
        type: 'paused',
        reason: { code: 'repository_unavailable', message: `${error.message}\nFix that, then resume.` },
      };
    if (error instanceof SetupError && !(error instanceof StoreError))
      return {
        type: 'paused',
        reason: { code: 'sandbox_unavailable', message: `${error.message} Then resume.` },
      };
    throw error;
  }
}

/** Those in the code that the job began from, and those among the variables that the user gave it. */
async function secretsOf(state: JobState, folder: JobFolder): Promise<SecretMask> {
  const build = state.kind === 'build' && !state.ending ? state : null;
  const mask = await secretMaskFor(folder, build?.project.base ?? null);
  const lines = Object.entries(build?.brief.setup.env ?? {}).map(([name, value]) => `${name}=${value}\n`);
  const found = lines.length > 0 ? await findSecrets('.env', Buffer.from(lines.join(''))) : [];
  // A coder who resolves a rebase's conflicts already reads the remote's new files.
  const moved = build?.stage.kind === 'resolving' ? build.delivery.rebase?.base : undefined;
  const changed = moved ? await folder.repository.changes(`${moved}^`, moved) : [];
  for (const { path } of changed.filter(({ kind }) => kind !== 'deleted'))
    found.push(...(await findSecrets(path, Buffer.from(await folder.repository.text(moved ?? null, path)))));
  return mask.including(found);
}
