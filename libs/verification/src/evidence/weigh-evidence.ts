// Which of the tests that passed are evidence, and for what.
import { plural, type Findings } from '@crewline/contracts';
import type { Trial } from '../trial.ts';
import { claimsOf } from './claims.ts';
import { findFlaky, flakyNames } from './flaky.ts';
import { findLoose } from './loose.ts';
import { tryMutants } from './mutants.ts';
import { prove } from './prove.ts';
import { judgeRequirements, listEvidence } from './requirements.ts';

type Weighed = Pick<Findings, 'requirements' | 'evidence' | 'flaky' | 'unnoticed' | 'mutantsTried' | 'notes'>;

/** Once a check has failed, only enough runs to say how each requirement stands. */
export async function weighEvidence(
  trial: Trial,
  hasFailed: boolean,
  mutantSeconds: number,
): Promise<Weighed> {
  const claims = claimsOf(trial);
  const flaky = hasFailed ? [] : await findFlaky(trial, claims);
  const { reactions, forChange, notes } = await prove(
    trial,
    hasFailed ? claims.filter(({ requirement }) => requirement) : claims,
  );
  const telling = [...reactions.keys()].filter((claim) => reactions.get(claim) === 'fails');

  const budgetSeconds = hasFailed || flaky.length > 0 ? 0 : mutantSeconds;
  const deadline = performance.now() + budgetSeconds * 1000;
  const loose = await findLoose(trial, telling, budgetSeconds > 0);
  const runs = budgetSeconds > 0 ? [...new Set(telling.map(({ run }) => run))] : [];
  const { untested, untried, ...mutants } = await tryMutants(trial, runs, deadline);
  return {
    ...mutants,
    requirements: judgeRequirements(trial, { reactions, flaky, loose, untested }),
    evidence: listEvidence(forChange.filter((claim) => !flaky.includes(claim) && !loose.includes(claim))),
    flaky: flakyNames(trial, flaky),
    notes:
      untried > 0 ? [...notes, `There was no time for ${plural(untried, 'more planted change')}.`] : notes,
  };
}
