import type { StepEvent } from '@crewline/pipeline';
import { JobFolder, Uploads } from '@crewline/workspace';
import { existsSync } from 'node:fs';
import type { Chore } from '../chore.ts';
import { importUpload, type Imported } from '../import-upload.ts';
import { secretMaskFor } from '../job-secrets.ts';
import { describeProject } from '../project-overview.ts';
import { protectionWarnings } from '../snapshot.ts';

/** Lays down the code that the job begins from. */
export async function prepareJob(chore: Chore): Promise<StepEvent> {
  const { state, folder, dataFolder } = chore;
  const { parent } = state.brief;
  const { repository } = folder;
  await repository.ensure();

  let base = parent?.commit ?? null;
  if (parent && base) {
    const source = new JobFolder(dataFolder, parent.id).repository;
    if (!existsSync(source.path)) {
      const message = `Its parent ${parent.id} was deleted before its code was copied. Post it again with the code as an upload.`;
      return { type: 'crashed', message };
    }
    await repository.startFrom(source, base);
  }
  const { files, leftOut } = await uploadedFiles(chore);
  if (files.length > 0) {
    const tree = await repository.overlay(base, files);
    if (tree !== (await repository.treeOf(base))) {
      base = await repository.land(tree, base, 'Add the existing code', `Crewline-Step: ${state.id}/import`);
    }
  }
  const secrets = await secretMaskFor(folder, base);
  const { overview, warnings } = await describeProject(repository, base, state.brief.idea, secrets);
  const paths = (await repository.files(base)).map(({ path }) => path);
  warnings.push(...protectionWarnings(state.brief.protect, paths));
  return { type: 'prepared', base, overview, warnings, leftOut };
}

async function uploadedFiles({ state, folder, dataFolder }: Chore): Promise<Imported> {
  const { uploadId, inlineFilesId } = state.brief;
  const uploads = new Uploads(dataFolder);
  const imported: Imported = uploadId
    ? await importUpload(await uploads.openArchive(state.owner, uploadId), folder)
    : { files: [], leftOut: [] };
  const inline = inlineFilesId ? await uploads.readFiles(state.owner, inlineFilesId) : {};
  for (const [path, text] of Object.entries(inline)) {
    const mode = text.startsWith('#!') ? '100755' : '100644';
    imported.files.push({ path, mode, blob: await folder.repository.storeText(text) });
  }
  return imported;
}

export async function prepareTask({ state, step, folder, sandbox }: Chore, task: number): Promise<StepEvent> {
  const base = state.project.head;
  const checkout = folder.checkout(step.lane);
  await checkout.create(base);
  await sandbox.adopt(checkout.folder);
  return { type: 'task_prepared', task, base };
}
