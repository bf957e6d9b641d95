import { mergeSetups, type LeftOut } from '@crewline/contracts';
import { BadProjectFile, commandsOf, describeEnvironment, readProjectFile } from '@crewline/environment';
import { codersHead, type Retried, type StepEvent, type Survey } from '@crewline/pipeline';
import { RemoteError } from '@crewline/remotes';
import { protectionWarnings, readyFolder } from '@crewline/verification';
import {
  describeProject,
  importFiles,
  importUpload,
  secretMaskFor,
  type Imported,
} from '@crewline/workspace';
import { existsSync } from 'node:fs';
import { checkSite, type ProjectInput } from '../project-commands.ts';
import type { BuildInput } from '../step-input.ts';
import { importCommit, keepHistory, openUpstream } from '../upstream.ts';
import { hasUnfoundSuite, shownCommands } from './baseline.ts';

type Input = BuildInput<'files' | 'jobs' | 'settings'>;

interface Code {
  base: string | null;
  upstream?: string;
  leftOut: LeftOut[];
  warnings: string[];
}

const SUBMODULE_NOTE =
  'The folders that .gitmodules names are other repositories. Change nothing in them: that cannot be delivered.';

/** Lays down the code that the job begins from. */
export async function prepareJob(input: Input): Promise<StepEvent<'prepare'>> {
  const { state, folder, files } = input;
  const { repository } = folder;
  const { sources, idea, protect, deliver } = state.brief;
  await repository.ensure();
  const earlier = sources.findLast(({ kind }) => kind === 'parent' || kind === 'retried');
  const hasCode = earlier?.kind === 'retried' || (earlier?.kind === 'parent' && earlier.commit);
  if (hasCode && !(await openEarlier(input, earlier.id))) {
    const message = `Its parent ${earlier.id} was deleted before its code was copied. Post it again with the code as an upload.`;
    return { type: 'crashed', message };
  }
  try {
    const code = await (earlier?.kind === 'retried' ? copyRetried(input, earlier) : layDownSources(input));
    if (code.base && earlier) await folder.history.inherit(files.folder(earlier.id).history);
    const survey = await surveyProject(input, code.base);
    const { overview, warnings } = await describeProject(
      repository,
      code.base,
      idea,
      await secretMaskFor(folder, code.base),
    );
    const paths = (await repository.files(code.base)).map(({ path }) => path);
    return {
      type: 'prepared',
      ...code,
      ...survey,
      overview: deliver && paths.includes('.gitmodules') ? `${overview}\n${SUBMODULE_NOTE}` : overview,
      warnings: [...warnings, ...code.warnings, ...protectionWarnings(protect, paths)],
    };
  } catch (error) {
    const code =
      error instanceof BadProjectFile
        ? 'bad_project_file'
        : error instanceof RemoteError && error.kind === 'wrong' && 'bad_repository';
    if (!code || !(error instanceof Error)) throw error;
    return { type: 'refused', reason: { code, message: error.message } };
  }
}

/** False if that job has been deleted. */
async function openEarlier({ files, jobs }: Input, id: string): Promise<boolean> {
  if (!(await files.hasCode(id))) return false;
  const state = (await jobs.load(id))?.state ?? (await files.archivedState(id));
  if (state) await files.open(state);
  return existsSync(files.folder(id).repository.path);
}

async function copyRetried({ folder, files }: Input, { id, base, head, commits }: Retried): Promise<Code> {
  await folder.repository.copyFrom(files.folder(id).repository, commits);
  if (head) await folder.repository.setBranch('main', head);
  return { base, leftOut: [], warnings: [] };
}

async function layDownSources(input: Input): Promise<Code> {
  const { state, folder, files: store } = input;
  const { repository } = folder;
  const code: Code = { base: null, leftOut: [], warnings: [] };
  const files: Imported['files'] = [];
  let history: (() => Promise<Buffer | null>) | undefined;
  for (const source of state.brief.sources) {
    if (source.kind === 'repository') {
      const upstream = await openUpstream(input);
      const { mirror } = upstream;
      const commit = await mirror.fetch(await mirror.listRefs(), state.brief.repository?.ref ?? null);
      const { tree, leftOut } = await importCommit(input, upstream, commit);
      // An earlier run of this step may have landed what the branch held then.
      code.base = await repository.commitTree(tree, null, 'Add the existing code', state.createdAt);
      await Promise.all([repository.setBranch('main', code.base), folder.history.remove()]);
      Object.assign(code, { upstream: commit, leftOut });
      history = () => mirror.history(commit);
    } else if (source.kind === 'parent') {
      if (!source.commit) continue;
      const commits = [source.commit, state.delivery.fork ?? [], source.inheritance.origin ?? []].flat();
      await repository.copyFrom(store.folder(source.id).repository, commits);
      await repository.setBranch('main', (code.base = source.commit));
    } else {
      const imported = await importUploaded(input, source);
      for (const file of imported.files) files.push(file);
      code.leftOut.push(...imported.leftOut);
      if (imported.history) history ??= async () => imported.history ?? null;
    }
  }
  const tree = files.length > 0 && (await repository.overlay(code.base, files));
  if (tree && tree !== (await repository.treeOf(code.base))) {
    code.base = await repository.land(
      tree,
      code.base,
      'Add the existing code',
      `Crewline-Step: ${state.id}/import`,
    );
    delete code.upstream;
  }
  if (code.base && history) code.warnings = await keepHistory(input, code.base, history);
  return code;
}

async function importUploaded({ state, folder, files }: Input, { kind, id }: { kind: string; id: string }) {
  if (kind === 'archive') return importUpload(await files.uploads.openArchive(state.owner, id), folder);
  const texts = await files.uploads.readFiles(state.owner, id);
  if (!texts) throw new Error(`The files that the job was posted with (${id}) have been removed`);
  return importFiles(texts, folder);
}

export async function surveyProject(
  { state, folder: { repository } }: BuildInput,
  base: string | null,
): Promise<Survey> {
  const setup = await readProjectFile(repository, base);
  const environment = await describeEnvironment(
    repository,
    base,
    mergeSetups(state.baseline?.found, setup, state.brief.setup),
  );
  const hasCommands = commandsOf(environment).length + environment.checks.length > 0;
  const needsBaseline =
    base !== null && (hasCommands || (await hasUnfoundSuite(state, repository, base, environment)));
  return { setup, commands: needsBaseline ? shownCommands(environment) : null };
}

export async function prepareTask(input: ProjectInput): Promise<StepEvent<'prepare-task'>> {
  const { state, step, folder, sandbox } = input;
  const { project, delivery } = state;
  const moved = state.stage.kind === 'resolving' ? delivery.rebase?.base : undefined;
  const base = moved ?? project.head;
  const checkout = folder.checkout(step.lane);
  const installProblem = await readyFolder(await checkSite(input), checkout, base);
  const work = codersHead(state);
  if (moved && work) {
    await checkout.merge(`${moved}^`, moved, work);
    await checkout.addGit();
  }
  await sandbox.adopt(checkout.folder);
  return { type: 'task_prepared', base, installProblem };
}
