import type { Findings, Retired } from '@crewline/contracts';
import type { Trial } from '../trial.ts';
import { weakenedOwnTests } from './own-tests.ts';
import { weakenedProjectTests } from './project-tests.ts';

/** The tests that were changed or removed, the forbidden ones first, and the old ones among them that count as broken. */
export async function retiredTests(
  trial: Trial,
  unseen: string[],
  requirements: Findings['requirements'],
): Promise<Pick<Findings, 'retired' | 'regressions'>> {
  const { plan, oldTests } = trial;
  const isTesters = (id: string) => requirements[id]?.evidence[0]?.by === 'tester';
  const isBacked =
    plan.requirements.some(({ id }) => isTesters(id)) &&
    plan.requirements.every(({ id, isInherited }) => isTesters(id) || isInherited);
  const allowIfUserDid = (retired: Retired): Retired =>
    plan.mayRetire.some((part) => retired.test.includes(part))
      ? { ...retired, by: 'user', isAllowed: true }
      : retired;
  const lost = (await weakenedProjectTests(trial, unseen)).map(allowIfUserDid);
  const own = (await weakenedOwnTests(trial, isBacked)).map(allowIfUserDid);
  return {
    retired: [...lost, ...own].toSorted((a, b) => Number(a.isAllowed) - Number(b.isAllowed)),
    regressions: lost.flatMap(({ test, isAllowed }) =>
      !isAllowed && oldTests.get(test) === 'passed' ? test : [],
    ),
  };
}
