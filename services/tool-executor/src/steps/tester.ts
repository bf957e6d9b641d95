import { TESTER_LANE, type BuildState, type StepEvent } from '@crewline/pipeline';
import { captureProtected, isTestFile, readyFolder } from '@crewline/verification';
import type { Repository } from '@crewline/workspace';
import { checkSite, type ProjectInput } from '../project-commands.ts';

const LISTED_FILES = 100;

export async function prepareTester(input: ProjectInput): Promise<StepEvent<'prepare-tester'>> {
  const checkout = input.folder.checkout(TESTER_LANE);
  const { snapshot = null, base = null } = input.state.tester ?? {};
  await readyFolder(await checkSite(input), checkout, snapshot ?? base);
  await input.sandbox.adopt(checkout.folder);
  return { type: 'tester_prepared' };
}

/** Commits the test files in the tester's folder, and nothing else that its commands have made. */
export async function collectTests({
  state,
  folder,
  sandbox,
}: ProjectInput): Promise<StepEvent<'collect-tests'>> {
  const { repository } = folder;
  const base = state.tester?.base ?? null;
  const checkout = folder.checkout(TESTER_LANE);
  const { tree, restored } = await captureProtected(checkout, state.project.base, state.brief.protect);
  if (restored.length > 0) await sandbox.adopt(checkout.folder);
  const changes = await repository.changes(base, tree);
  const tests = changes.filter(({ path }) => isTestFile(path));
  let snapshot = null;
  if (tests.length > 0) {
    // With a fixed date, the same files give the same commit, which shows that a round changed nothing.
    snapshot = await repository.commitTree(
      await repository.overlay(base, tests),
      base,
      "The tester's work",
      state.createdAt,
    );
    await repository.setBranch(TESTER_LANE, snapshot);
  }
  const others = changes.filter(({ path }) => !isTestFile(path)).map(({ path }) => path);
  return {
    type: 'tests_collected',
    snapshot,
    files: tests.map(({ path }) => path).slice(0, LISTED_FILES),
    dropped: [...restored, ...others].slice(0, LISTED_FILES),
  };
}

/** A commit beside main that has the tester's files on top of `head`. */
export async function withTestersFiles({ tester }: BuildState, repository: Repository, head: string) {
  const tests = tester?.snapshot ? await repository.changes(tester.base, tester.snapshot) : [];
  const message = "Add the tester's tests";
  return { commit: await repository.commitFiles(head, tests, message), tests };
}
