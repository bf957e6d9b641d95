import { errorMessage, oneLine } from '@crewline/contracts';
import type { StepEvent } from '@crewline/pipeline';
import { protectionWarnings } from '@crewline/verification';
import {
  describeProject,
  importFiles,
  importUpload,
  secretMaskFor,
  type Imported,
} from '@crewline/workspace';
import type { BuildInput } from '../step-input.ts';

/** Lays down the code that the job begins from. */
export async function prepareJob({
  state,
  folder,
  files: store,
}: BuildInput<'files'>): Promise<StepEvent<'prepare'>> {
  const { repository } = folder;
  const { uploads } = store;
  await repository.ensure();
  let base: string | null = null;
  const { files, leftOut }: Imported = { files: [], leftOut: [] };
  let history: Imported['history'];
  for (const source of state.brief.sources) {
    if (source.kind !== 'parent') {
      const imported = await (source.kind === 'archive'
        ? importUpload(await uploads.openArchive(state.owner, source.id), folder)
        : importFiles(await uploads.readFiles(state.owner, source.id), folder));
      for (const file of imported.files) files.push(file);
      leftOut.push(...imported.leftOut);
      history ??= imported.history;
    } else if (source.commit) {
      const earlier = store.folder(source.id).repository;
      if (!(await store.has(source.id, 'repository'))) {
        const message = `Its parent ${source.id} was deleted before its code was copied. Post it again with the code as an upload.`;
        return { type: 'crashed', message };
      }
      await repository.startFrom(earlier, (base = source.commit));
    }
  }
  if (files.length > 0) {
    const tree = await repository.overlay(base, files);
    if (tree !== (await repository.treeOf(base))) {
      base = await repository.land(tree, base, 'Add the existing code', `Crewline-Step: ${state.id}/import`);
    }
  }
  const historyWarnings = await keepHistory({ state, folder, files: store }, base, history);
  const secrets = await secretMaskFor(folder, base);
  const { overview, warnings } = await describeProject(repository, base, state.brief.idea, secrets);
  const paths = (await repository.files(base)).map(({ path }) => path);
  warnings.push(...historyWarnings, ...protectionWarnings(state.brief.protect, paths));
  return { type: 'prepared', base, overview, warnings, leftOut };
}

/** The upload's history, or else the parent job's. Returns warnings, since a job can do without one. */
async function keepHistory(
  { state, folder, files }: Pick<BuildInput<'files'>, 'state' | 'folder' | 'files'>,
  base: string | null,
  uploaded: Imported['history'],
): Promise<string[]> {
  const warnings: string[] = [];
  if (base && uploaded) {
    await folder.history.receive(uploaded, base).catch((error: unknown) => {
      warnings.push(
        `The project's history cannot be used, so git shows only this job's commits: ${oneLine(errorMessage(error))}`,
      );
    });
  }
  const parent = state.brief.sources.find(({ kind }) => kind === 'parent');
  if (base && parent) await folder.history.inherit(files.folder(parent.id).history);
  return warnings;
}

export async function prepareTask({
  state,
  step,
  folder,
  sandbox,
}: BuildInput<'sandbox'>): Promise<StepEvent<'prepare-task'>> {
  const base = state.project.head;
  const checkout = folder.checkout(step.lane);
  await checkout.create(base);
  await checkout.addGit();
  await sandbox.adopt(checkout.folder);
  return { type: 'task_prepared', base };
}
