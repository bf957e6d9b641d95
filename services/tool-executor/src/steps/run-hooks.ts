import { clipOutput, clipText } from '@crewline/contracts';
import { currentPhase, type StepEvent } from '@crewline/pipeline';
import { captureProtected, describeEnding, readyFolder } from '@crewline/verification';
import { checkSite, type ProjectInput } from '../project-commands.ts';

/** Hooks run in a new checkout, so a repeat starts from the same files. What they change is committed. */
export async function runHooks(input: ProjectInput): Promise<StepEvent<'hooks'>> {
  const { state, folder } = input;
  if (state.stage.kind !== 'hooks') return { type: 'yielded' };
  const { when } = state.stage;
  const { name, hooks } = currentPhase(state);
  const { head } = state.project;
  const trailer = `Crewline-Step: ${state.id}/${when}-${name}`;
  await folder.repository.ensure();
  const landed = await folder.repository.landed(trailer, head);
  if (landed) return { type: 'hooks_ran', head: landed, failure: null };

  const checkout = folder.checkout('hooks');
  const site = await checkSite(input);
  await readyFolder(site, checkout, head);
  const environment = await site.installer.describe(head);
  // An environment variable holds at most 128 KB.
  const document = clipText(state.phaseResults.at(-1)?.document ?? '', 30_000).replaceAll('\0', '');
  const env = { CREWLINE_JOB: state.id, CREWLINE_PHASE: name, CREWLINE_DOCUMENT: document };
  for (const command of hooks[when]) {
    const result = await site.installer.run(checkout, environment, command, {
      env,
      screenshotFolder: folder.screenshots,
    });
    if (result.exitCode !== 0) {
      const failure =
        `${command} (${describeEnding(result, environment.timeoutSeconds)})\n${clipOutput(result.output, 2_000)}`.trim();
      return { type: 'hooks_ran', head, failure };
    }
  }

  const { tree } = await captureProtected(checkout, state.project.base, state.brief.protect);
  const isChanged = tree !== (await folder.repository.treeOf(head));
  const commit = isChanged
    ? await folder.repository.land(tree, head, `Run the hooks ${when} ${name}`, trailer)
    : head;
  await checkout.remove();
  return { type: 'hooks_ran', head: commit, failure: null };
}
