import { listNames, noFindings } from '@crewline/contracts';
import { commandsOf } from '@crewline/environment';
import { verificationPlan, type StepEvent } from '@crewline/pipeline';
import { protectedBy, verifyResult } from '@crewline/verification';
import { GUIDES_SUBJECT, outdatedGuides } from '../guides.ts';
import { checkSite, type ProjectInput } from '../project-commands.ts';
import type { BuildInput } from '../step-input.ts';
import { withTestersFiles } from './tester.ts';

/**
 * Runs every check in a clean checkout. The tester's files, fresh lock files and the guides are committed beside main,
 * so that a repair starts without them.
 */
export async function verify(
  input: ProjectInput & BuildInput<'mutantSeconds'>,
): Promise<StepEvent<'verify'>> {
  const { state, mutantSeconds } = input;
  const { repository } = input.folder;
  const { base, head } = state.project;
  const work = head ? await repository.changes(base, head) : [];
  if (!head || work.length === 0) return { type: 'verified', commit: null, findings: noFindings() };

  const { commit: tested, tests } = await withTestersFiles(state, repository, head);

  const site = await checkSite(input);
  const plan = verificationPlan(state);
  const environment = await site.installer.describe(tested);
  const commands = [
    ...commandsOf(environment),
    ...plan.checks.map(({ command }) => command),
    ...environment.checks,
  ];
  const mayRelock = environment.relocks.length > 0 && !(await site.refusalFor([...new Set(commands)]));
  const isProtected = protectedBy(state.brief.protect);
  const locks = mayRelock
    ? (await site.installer.freshLocks(tested)).files.filter(({ path }) => !isProtected(path))
    : [];
  const guides = await outdatedGuides(state, repository, tested, environment);
  const commit = await repository.commitFiles(
    tested,
    [...locks, ...guides],
    guides.length > 0 ? GUIDES_SUBJECT : 'Refresh the lock files',
  );
  await repository.setBranch('result', commit);

  const testerFiles = tests.map(({ path }) => path);
  const findings = await verifyResult(site, plan, { head, commit, testerFiles, mutantSeconds });
  const { problem, isInstallBroken, suites = [] } = state.baseline ?? {};
  if (problem && !isInstallBroken && suites.length + environment.checks.length === 0)
    findings.gaps.push(problem);
  const replaced = work.flatMap(({ path, blob }) =>
    tests.some((file) => file.path === path && file.blob !== blob) ? path : [],
  );
  if (replaced.length > 0)
    findings.notes.push(
      `A coder and the tester both wrote ${listNames(replaced, 5)}. The tester's is delivered.`,
    );
  return { type: 'verified', commit, findings };
}
