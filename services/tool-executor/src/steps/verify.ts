import { readProject } from '@crewline/ecosystems';
import { activeChecks, type BuildState, type StepEvent } from '@crewline/pipeline';
import { runFinalChecks } from '@crewline/verification';
import { addGuides } from '../guides.ts';
import { checkSite } from '../project-commands.ts';
import type { BuildInput } from '../step-input.ts';

/** Runs every check on the head of main, in a clean checkout. libs/pipeline draws the verdict. */
export async function verify(input: BuildInput<'sandbox' | 'policy'>): Promise<StepEvent<'verify'>> {
  const {
    state,
    folder: { repository },
  } = input;
  const { base, head } = state.project;
  if (!head || (await repository.changes(base, head)).length === 0) {
    return { type: 'verified', commit: head, hasOutput: false, results: [], proofs: {}, howToRun: [] };
  }
  const project = await readProject(repository, head);
  const commit = await addGuides(state, repository, head, project);
  const checks = { base, commit, project, assigned: activeChecks(state), unproven: unprovenWork(state) };
  const { results, proofs } = await runFinalChecks(checkSite(input), checks);
  return { type: 'verified', commit, hasOutput: true, results, proofs, howToRun: project.howToRun };
}

function unprovenWork({ tasks }: BuildState) {
  const unproven = tasks.filter(({ proven, requirements }) => proven === null && requirements.length > 0);
  return new Map(
    unproven.map((task) => {
      // A task that replaces a wrong check is judged with the work that the wrong check was meant for.
      const first = tasks.find(({ number, commit }) => number === task.replaces && commit) ?? task;
      return [task.number, { from: first.base, to: task.snapshot ?? task.base }];
    }),
  );
}
