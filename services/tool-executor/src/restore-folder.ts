// A lane's folder may be gone: with its executor's disk, or because its work was merged before Redis lost writes.
import type { SavedFolder } from '@crewline/pipeline';
import { readyFolder } from '@crewline/verification';
import { checkSite } from './project-commands.ts';
import type { StepInput } from './step-input.ts';

/** Makes the folder again, with the files of `treeish` as its work so far. */
export async function restoreFolder(
  input: StepInput<'sandbox' | 'policy' | 'files'>,
  { lane, start }: SavedFolder,
  treeish: string | null,
): Promise<void> {
  const { state, step, folder, sandbox } = input;
  const checkout = folder.checkout(lane);
  await folder.repository.ensure();
  await (state.kind === 'build'
    ? readyFolder(await checkSite({ ...input, state }), checkout, treeish)
    : checkout.create(treeish));
  // A merge needs the work as git's own, and an agent as changes that are not committed.
  if (state.kind === 'build' && treeish !== start && step.kind !== 'merge') {
    // A new file in a folder such as build/ would else be taken for output.
    const changes = await folder.repository.changes(start, treeish);
    checkout.written.add(changes.flatMap(({ path, kind }) => (kind === 'added' ? path : [])));
    await checkout.rewind(start);
    await checkout.addGit();
  }
  await sandbox.adopt(checkout.folder);
}
