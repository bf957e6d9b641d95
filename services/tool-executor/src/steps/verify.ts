import { commandsOf } from '@crewline/environment';
import { activeChecks, type BuildState, type StepEvent } from '@crewline/pipeline';
import { protectedBy, runFinalChecks } from '@crewline/verification';
import { GUIDES_SUBJECT, outdatedGuides } from '../guides.ts';
import { checkSite, type ProjectInput } from '../project-commands.ts';

/** Runs every check on the head of main, in a clean checkout. libs/pipeline draws the verdict. */
export async function verify(input: ProjectInput): Promise<StepEvent<'verify'>> {
  const { state } = input;
  const { repository } = input.folder;
  const { base, head } = state.project;
  if (!head || (await repository.changes(base, head)).length === 0) {
    const nothing = { results: [], proofs: {}, regressions: [], gaps: [], hasGained: false, howToRun: [] };
    return { type: 'verified', commit: head, hasOutput: false, ...nothing };
  }
  const site = await checkSite(input);
  const environment = await site.installer.describe(head);
  const assigned = activeChecks(state);
  const commands = [
    ...new Set([
      ...commandsOf(environment),
      ...assigned.map(({ command }) => command),
      ...environment.checks,
    ]),
  ];
  const mayRelock = environment.relocks.length > 0 && !(await site.refusalFor(commands));
  const isProtected = protectedBy(state.brief.protect);
  const locks = mayRelock
    ? (await site.installer.freshLocks(head)).files.filter(({ path }) => !isProtected(path))
    : [];
  const guides = await outdatedGuides(state, repository, head, environment);

  // One commit, since only main's latest can tell a second delivery that its work has landed.
  const subject = guides.length > 0 ? GUIDES_SUBJECT : 'Refresh the lock files';
  const trailer = `Crewline-Step: ${state.id}/guides-${state.verification.repairs}`;
  const files = [...locks, ...guides];
  const commit =
    files.length > 0
      ? await repository.land(await repository.overlay(head, files), head, subject, trailer)
      : head;
  const checked = await runFinalChecks(site, { commit, assigned, unproven: unprovenWork(state) });
  const { problem, isInstallBroken, suites = [] } = state.baseline ?? {};
  if (problem && !isInstallBroken && suites.length + environment.checks.length === 0)
    checked.gaps.push(problem);
  return { type: 'verified', commit, hasOutput: true, ...checked, howToRun: environment.howToRun };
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
