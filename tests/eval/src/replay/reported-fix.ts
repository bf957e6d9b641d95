// A real commit as a job for the model, which gets the parent and a report, and is judged by the commit's tests.
import { SetupError } from '@crewline/contracts';
import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import type { EvalJob } from '../jobs.ts';
import { changesOf, isFile, isTest } from './changes.ts';
import { checkOutParent, copyAt } from './source-repository.ts';

/** `targets` is a folder and a commit. The job's files are made in `scratch`. */
export async function reportedFix(
  targets: string[],
  { report, command }: { report: string; command: string | undefined },
  scratch: string,
): Promise<EvalJob> {
  const [folder, commit, ...others] = targets;
  if (!folder || !commit || others.length > 0 || !command)
    throw new SetupError('--ask takes one folder and one commit, and --tests with the command that judges.');
  if (!existsSync(report)) throw new SetupError(`There is no file ${report}.`);
  const fix = await checkOutParent(folder, commit, join(scratch, 'parent'));
  const tests = (await changesOf(fix)).filter((change) => isTest(change) && isFile(change));
  if (tests.length === 0)
    throw new SetupError(`${commit} changes no test, so nothing could judge the result.`);

  await copyAt(folder, fix.commit, join(scratch, 'fixed'));
  const reference = join(scratch, 'fixed', fix.prefix);
  const ownTests = { folder: join(scratch, 'tests'), command };
  for (const { path } of tests) await cp(join(reference, path), join(ownTests.folder, path));
  return {
    name: `${basename(resolve(folder))}-${fix.commit.slice(0, 7)}`,
    ideaFiles: [resolve(report)],
    notes: null,
    project: join(fix.root, fix.prefix),
    references: [reference],
    isPossible: true,
    ownTests,
  };
}
