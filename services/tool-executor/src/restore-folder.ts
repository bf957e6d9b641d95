// After Redis has lost writes, a job may be back at work whose folder was removed when that work was merged.
import { runOf, taskIn, TESTER_LANE, type BuildState, type Step } from '@crewline/pipeline';
import { readyFolder } from '@crewline/verification';
import { existsSync } from 'node:fs';
import { checkSite, type ProjectInput } from './project-commands.ts';

/** The commit that the lane's folder began from, if this step works in such a folder. */
function startOf(state: BuildState, { kind, lane }: Step): { base: string | null } | undefined {
  if (kind !== 'tools' && kind !== 'check' && kind !== 'collect-tests') return undefined;
  if (lane === TESTER_LANE) return state.tester ?? undefined;
  return runOf(state, lane).task === null ? undefined : taskIn(state, lane);
}

/** The lane's branch has all the work that was ever checked in it. */
export async function restoreFolder(input: ProjectInput): Promise<void> {
  const { state, step, folder, sandbox } = input;
  const start = startOf(state, step);
  const checkout = folder.checkout(step.lane);
  if (!start || existsSync(checkout.folder)) return;
  await folder.repository.ensure();
  await readyFolder(
    await checkSite(input),
    checkout,
    (await folder.repository.branch(step.lane)) ?? start.base,
  );
  await sandbox.adopt(checkout.folder);
}
