import { errorMessage, mergeSetups, oneLine } from '@crewline/contracts';
import { BadProjectFile, commandsOf, describeEnvironment, readProjectFile } from '@crewline/environment';
import type { StepEvent } from '@crewline/pipeline';
import { protectionWarnings, readyFolder } from '@crewline/verification';
import {
  describeProject,
  importFiles,
  importUpload,
  secretMaskFor,
  type Imported,
} from '@crewline/workspace';
import { checkSite, type ProjectInput } from '../project-commands.ts';
import type { BuildInput } from '../step-input.ts';
import { hasUnfoundSuite, shownCommands } from './baseline.ts';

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
  let setup;
  try {
    setup = await readProjectFile(repository, base);
  } catch (error) {
    if (!(error instanceof BadProjectFile)) throw error;
    return { type: 'refused', reason: { code: 'bad_project_file', message: error.message } };
  }
  const environment = await describeEnvironment(repository, base, mergeSetups(setup, state.brief.setup));
  const hasCommands = commandsOf(environment).length + environment.checks.length > 0;
  const needsBaseline =
    base !== null && (hasCommands || (await hasUnfoundSuite(state, repository, base, environment)));

  const historyWarnings = await keepHistory({ state, folder, files: store }, base, history);
  const secrets = await secretMaskFor(folder, base);
  const { overview, warnings } = await describeProject(repository, base, state.brief.idea, secrets);
  const paths = (await repository.files(base)).map(({ path }) => path);
  warnings.push(...historyWarnings, ...protectionWarnings(state.brief.protect, paths));
  return {
    type: 'prepared',
    base,
    overview,
    warnings,
    leftOut,
    setup,
    commands: needsBaseline ? shownCommands(environment) : null,
  };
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

export async function prepareTask(input: ProjectInput): Promise<StepEvent<'prepare-task'>> {
  const { state, step, folder, sandbox } = input;
  const base = state.project.head;
  const checkout = folder.checkout(step.lane);
  const installProblem = await readyFolder(await checkSite(input), checkout, base);
  await sandbox.adopt(checkout.folder);
  return { type: 'task_prepared', base, installProblem };
}
