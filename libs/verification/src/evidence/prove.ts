// Runs the tests that passed on code without the job's work, to see which of them notice.
import { listNames } from '@crewline/contracts';
import type { Trial } from '../trial.ts';
import type { Claim } from './claims.ts';
import { reactionsTo, type Reaction } from './reactions.ts';
import { hollowSince, startingCode, workSince } from './variants.ts';

export interface Proofs {
  reactions: Map<Claim, Reaction>;
  /** Those that tell the result from the starting commit. */
  forChange: Claim[];
  notes: string[];
}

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
