// Brings a job's change into a folder. It touches neither git's index nor its commits, and needs no repository.
import type { CrewlineClient } from '@crewline/client';
import {
  isFinal,
  isProjectPath,
  oneLine,
  plural,
  printable,
  SetupError,
  type FileVersion,
} from '@crewline/contracts';
import { statSync } from 'node:fs';
import { statusWords } from '../terminal/job-text.ts';
import { mergeFile, type Outcome } from './merge-file.ts';
import { readEntry, removeEntry, writeEntry, type Entry } from './working-folder.ts';

/** Unless `withConflicts`, one conflict leaves the whole folder as it was. */
export async function applyJob(client: CrewlineClient, id: string, folder: string, withConflicts: boolean) {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new SetupError(`There is no folder ${folder}.`);
  const job = await client.job(id);
  if (!isFinal(job.status) && job.verification.status === 'pending')
    throw new SetupError(`The job is ${job.status}, and has no verdict yet. Wait for it, or cancel it.`);
  const { items } = await client.changes(id, { since: 'start' });
  const unwritable = items.find(({ path }) => !isProjectPath(path) || path.includes('\ufffd'));
  if (unwritable)
    throw new SetupError(
      `The change has a file that cannot be written: ${JSON.stringify(unwritable.path)}. Use its patch.`,
    );

  const load = async (version: FileVersion): Promise<Entry | null> =>
    version && {
      mode: version.mode,
      bytes: Buffer.from(await (await client.blob(id, version.blob)).arrayBuffer()),
    };
  // Deletions come first, since a file may make way for a folder, or a folder for a file.
  const ordered = items.toSorted((a, b) => Number(!!a.versions.at(-1)) - Number(!!b.versions.at(-1)));
  const removed = new Set<string>();
  const plan: (Outcome & { path: string })[] = [];
  for (const { path, versions } of ordered) {
    const ours = await readEntry(folder, path, removed);
    const outcome = await mergeFile(ours, await Promise.all(versions.map(load)));
    if (outcome.kind === 'take' && !outcome.entry) removed.add(path);
    plan.push({ ...outcome, path });
  }

  const conflicts = plan.flatMap((step) =>
    step.kind === 'conflict' ? `  ${oneLine(step.path)}: ${step.why}` : [],
  );
  if (conflicts.length > 0 && !withConflicts) {
    const advice =
      'If this is the folder that the job began from, add --conflicts to apply the rest and mark these.';
    return {
      isClean: false,
      report: printable(['Nothing was changed, since these conflict:', ...conflicts, advice].join('\n')),
    };
  }
  const lines = [];
  for (const step of plan) {
    if (step.kind === 'take')
      await (step.entry ? writeEntry(folder, step.path, step.entry) : removeEntry(folder, step.path));
    else if (step.kind === 'conflict')
      lines.push(`  ${oneLine(step.path)}: ${await leaveConflict(folder, step, id)}`);
  }
  const taken = plan.filter(({ kind }) => kind === 'take').length;
  const head =
    taken + lines.length > 0
      ? `Applied to ${plural(taken, 'file')} in ${folder}.`
      : `This job changes nothing in ${folder}.`;
  const warning =
    job.verification.status === 'passed'
      ? []
      : [`This job is ${statusWords(job)}, so check the result yourself.`];
  const report = [head, ...(lines.length > 0 ? ['These conflict:', ...lines] : []), ...warning];
  return { isClean: lines.length === 0, report: printable(report.join('\n')) };
}

/** The user's side stays: between the markers, or as the file that it was. */
async function leaveConflict(
  folder: string,
  step: Extract<Outcome, { kind: 'conflict' }> & { path: string },
  id: string,
) {
  const { path, marked, theirs, why } = step;
  if (marked) return writeEntry(folder, path, marked).then(() => 'both sides are in it, between markers');
  const beside = `${path}.${id.slice(-8)}`;
  if (!theirs || (await readEntry(folder, beside, new Set())) !== null) return `${why}; yours stays`;
  await writeEntry(folder, beside, theirs);
  return `${why}; yours stays, and the job's is ${oneLine(beside)}`;
}
