import type { Trial } from '../trial.ts';
import type { Claim } from './claims.ts';

/** A check that has failed earlier in the job is run more often, if it is quick. A slow one is not repeated. */
const REPEATS = { usual: 1, suspect: 4 };
const QUICK_SECONDS = 5;
const SLOW_SECONDS = 60;

/** The job's own tests that have both passed and failed on these files. */
export async function findFlaky({ runner, plan, commit }: Trial, claims: Claim[]): Promise<Claim[]> {
  const own = claims.filter(({ isOld, requirement }) => !isOld || requirement);
  const flaky = new Set(
    own.filter(({ test, run }) => plan.failedHere.includes(test) || plan.failedHere.includes(run.command)),
  );
  for (const run of new Set(own.map((claim) => claim.run))) {
    if (run.seconds > SLOW_SECONDS) continue;
    const isSuspect = plan.suspects.includes(run.command) && run.seconds < QUICK_SECONDS;
    await runner.switchTo(commit);
    for (let left = isSuspect ? REPEATS.suspect : REPEATS.usual; left > 0; left--) {
      const again = await runner.rerun(run);
      for (const claim of own.filter((other) => other.run === run))
        if ((claim.isSingle ? again.tests.get(claim.test) : again.status) === 'failed') flaky.add(claim);
    }
  }
  return [...flaky];
}

/** Where a command failed without naming a test, any of its tests may be at fault, so the command is named. */
export function flakyNames({ plan }: Trial, flaky: Claim[]): string[] {
  return [
    ...new Set(flaky.map(({ test, run }) => (plan.failedHere.includes(run.command) ? run.command : test))),
  ];
}
