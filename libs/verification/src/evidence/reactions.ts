// What tests that passed do on other code.
import { testsThat } from '../baseline.ts';
import type { SuiteRun } from '../check-runner.ts';
import type { Trial } from '../trial.ts';
import { hasTimedOut } from '../verdict.ts';
import { authorOf, ownCommands, type Claim } from './claims.ts';

/** `silent` means that it did not get to run there. */
export type Reaction = 'fails' | 'passes' | 'silent';

/** Tests can wait for ever on code that does nothing. */
const limitFor = ({ seconds }: SuiteRun) => 10 + 3 * seconds;

/** A null tree is the result itself. The answer may hold claims of its own, for commands whose tests could not run singly. */
export async function reactionsTo(trial: Trial, tree: string | null, claims: Claim[], triesCommands = true) {
  const { runner } = trial;
  const reactions = new Map<Claim, Reaction>(claims.map((claim) => [claim, tree ? 'silent' : 'passes']));
  if (!tree) return reactions;
  await runner.switchTo(tree);
  const { install, build } = await runner.prepare();
  if (install ?? build) return reactions;

  const reruns = new Map<SuiteRun, SuiteRun>();
  async function rerun(run: SuiteRun): Promise<SuiteRun> {
    const again = reruns.get(run) ?? (await runner.rerun(run, limitFor(run)));
    reruns.set(run, again);
    return again;
  }
  for (const claim of claims) reactions.set(claim, reactionOf(claim, await rerun(claim.run)));

  // One test that hangs, or a set-up that fails, hides the tests after it. A requirement's own command still shows.
  for (const [run, requirement] of triesCommands ? ownCommands(trial) : []) {
    const own = claims.filter((claim) => claim.requirement === requirement && run.tests.has(claim.test));
    const isUndecided = own.length > 0 && own.every((claim) => reactions.get(claim) === 'silent');
    if (!isUndecided) continue;
    const again = await rerun(run);
    for (const claim of own) reactions.set(claim, reactionOf(claim, again));
    const runsOnlyThose = testsThat(run.tests, 'passed').length === own.length;
    if (runsOnlyThose && again.status === 'failed' && wasStopped(run, again)) {
      const by = authorOf(trial, run, false);
      reactions.set({ test: run.command, by, run, isSingle: false, requirement, isOld: false }, 'fails');
    }
  }
  return reactions;
}

function reactionOf({ test, isSingle, run }: Claim, again: SuiteRun): Reaction {
  const status = isSingle ? again.tests.get(test) : again.status;
  // A page that its script draws has no buttons left to click, which says nothing about what they do.
  if (!isSingle && run.isIdle && /^check-page: failed/m.test(again.output)) return 'passes';
  return status === 'failed' ? 'fails' : status === 'passed' ? 'passes' : 'silent';
}

/** By its time limit or by a failing hook, and not because a file did not load. */
function wasStopped(run: SuiteRun, again: SuiteRun): boolean {
  const isFile = (name: string) => [...run.tests.keys()].some((test) => test.startsWith(name));
  return hasTimedOut(again) || testsThat(again.tests, 'failed').some((name) => !isFile(name));
}
