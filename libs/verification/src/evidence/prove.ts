// Runs the tests that passed on code without the job's work, to see which of them notice.
import { listNames } from '@crewline/contracts';
import { named } from '../baseline.ts';
import type { SuiteRun } from '../check-runner.ts';
import type { Trial } from '../trial.ts';
import { authorOf, ownCommands, type Claim } from './claims.ts';
import { hollowSince, startingCode, workSince } from './variants.ts';

/** `silent` means that it did not get to run there. */
export type Reaction = 'fails' | 'passes' | 'silent';

export interface Proofs {
  reactions: Map<Claim, Reaction>;
  /** Those that tell the result from the starting commit. */
  forChange: Claim[];
  notes: string[];
}

/** Tests can wait for ever on code that does nothing. */
const limitFor = ({ seconds }: SuiteRun) => 10 + 3 * seconds;

export async function prove(trial: Trial, claims: Claim[]): Promise<Proofs> {
  const { base, plan } = trial;
  if (claims.length === 0) return { reactions: new Map(), forChange: [], notes: [] };
  const hollow = await hollowSince(trial, base);
  const reactions = await reactionsTo(trial, hollow.tree, claims);
  let forChange = [...reactions.keys()].filter((claim) => reactions.get(claim) === 'fails');

  // Emptying a function that was there before also fails the tests of what it has always done.
  const isChange = (await trial.repository.changes(base, trial.head)).some(({ kind }) => kind !== 'added');
  const wasRed = forChange.filter(({ test }) => trial.oldTests.get(test) === 'failed');
  const isSettled = wasRed.length > 0 && plan.requirements.length === 0;
  if (isSettled) forChange = wasRed;
  else if (isChange) {
    const hasRun = [...reactions.values()].some((reaction) => reaction !== 'silent');
    const atStart = await reactionsTo(
      trial,
      await startingCode(trial, base, hasRun),
      [...reactions.keys()],
      false,
    );
    for (const [claim, reaction] of atStart) {
      const isFair = !hollow.addsNames || (claim.isSingle && reactions.get(claim) === 'silent');
      if (reaction === 'fails' && isFair) reactions.set(claim, 'fails');
    }
    forChange = [...reactions.keys()].filter(
      (claim) =>
        reactions.get(claim) === 'fails' &&
        (atStart.get(claim) === 'fails' || (atStart.get(claim) !== 'passes' && !claim.isOld)),
    );
  }

  // A requirement that came from the parent job is met by the parent's code.
  const inherited = plan.requirements.flatMap(({ id, isInherited }) => (isInherited ? id : []));
  const open = claims.filter(
    (claim) => inherited.includes(claim.requirement ?? '') && reactions.get(claim) !== 'fails',
  );
  if (open.length > 0 && plan.inheritance) {
    const { tree } = await hollowSince(trial, plan.inheritance.origin);
    for (const [claim, reaction] of await reactionsTo(trial, tree, open)) reactions.set(claim, reaction);
    const onlySuppliesTests = !plan.inheritance.wasVerified && (await workSince(trial, base)).length === 0;
    if (onlySuppliesTests)
      forChange = [...reactions.keys()].filter((claim) => reactions.get(claim) === 'fails');
  }

  const notes =
    hollow.unparsed.length > 0
      ? [
          `No parser could hollow ${listNames(hollow.unparsed, 5)}. Tests ran without the job's text in it instead, which proves less.`,
        ]
      : [];
  return { reactions, forChange, notes };
}

/** A null tree is the result itself. The answer may hold claims of its own, for commands whose tests could not run singly. */
async function reactionsTo(trial: Trial, tree: string | null, claims: Claim[], triesCommands = true) {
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
    const runsOnlyThose = named(run.tests, 'passed').length === own.length;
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
  return again.note.startsWith('stopped after') || named(again.tests, 'failed').some((name) => !isFile(name));
}
