import { clipOutput, clipText } from '@crewline/contracts';
import { currentPhase, type StepEvent } from '@crewline/pipeline';
import { captureProtected, describeEnding } from '@crewline/verification';
import { runIn } from '../project-commands.ts';
import type { BuildInput } from '../step-input.ts';

/** Hooks run in a new checkout, so a repeat starts from the same files. What they change is committed. */
export async function runHooks(input: BuildInput<'sandbox'>): Promise<StepEvent<'hooks'>> {
  const { state, folder } = input;
  if (state.stage.kind !== 'hooks') return { type: 'yielded' };
  const { when } = state.stage;
  const { name, hooks } = currentPhase(state);
  const { head } = state.project;
  const trailer = `Crewline-Step: ${state.id}/${when}-${name}`;
  await folder.repository.ensure();
  const landed = await folder.repository.landed(trailer);
  if (landed) return { type: 'hooks_ran', head: landed, failure: null };

  const checkout = folder.checkout('hooks');
  await checkout.create(head);
  await checkout.addGit();
  // An environment variable holds at most 128 KB.
  const document = clipText(state.phaseResults.at(-1)?.document ?? '', 30_000).replaceAll('\0', '');
  const env = { CREWLINE_JOB: state.id, CREWLINE_PHASE: name, CREWLINE_DOCUMENT: document };
  for (const command of hooks[when]) {
    const result = await runIn(input, checkout, command, { env });
    if (result.exitCode !== 0) {
      const failure = `${command} (${describeEnding(result)})\n${clipOutput(result.output, 2_000)}`.trim();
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
