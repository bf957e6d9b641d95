// Draws each requirement's verdict from what its tests did.
import { listNames, oneLine, type Evidence, type RequirementFinding } from '@crewline/contracts';
import { testsThat } from '../baseline.ts';
import type { Trial } from '../trial.ts';
import { namedFor, type Claim } from './claims.ts';
import { namesFunction } from './mutants.ts';
import type { Proofs } from './prove.ts';

interface Facts {
  reactions: Proofs['reactions'];
  flaky: Claim[];
  loose: Claim[];
  untested: string[];
}

const LISTED_EVIDENCE = 10;
const TRUST: Evidence['by'][] = ['tester', 'user', 'project', 'coder'];

export function listEvidence(claims: Claim[]): Evidence[] {
  return claims
    .toSorted((a, b) => TRUST.indexOf(a.by) - TRUST.indexOf(b.by))
    .slice(0, LISTED_EVIDENCE)
    .map(({ test, by }) => ({ test: test.slice(0, 1_000), by }));
}

export function judgeRequirements(trial: Trial, facts: Facts): Record<string, RequirementFinding> {
  return Object.fromEntries(
    trial.plan.requirements.map(({ id, text }) => [id, judge(trial, facts, id, text)]),
  );
}

function judge(
  trial: Trial,
  { reactions, flaky, loose, untested }: Facts,
  id: string,
  text: string,
): RequirementFinding {
  const { plan, runs } = trial;
  const linked = runs.filter((run) =>
    plan.checks.some(({ command, requirements }) => command === run.command && requirements.includes(id)),
  );
  const own = (status: 'passed' | 'failed' | 'skipped') => [
    ...new Set(
      runs
        .flatMap(({ tests }) => testsThat(tests, status))
        .filter((test) => namedFor(trial, test).includes(id)),
    ),
  ];
  // A check that serves several requirements fails only those whose tests fail in it, if its tests say which.
  const failedChecks = linked.filter(
    ({ status, tests }) =>
      status === 'failed' && !testsThat(tests, 'failed').some((test) => namedFor(trial, test).length > 0),
  );
  const failing = [...own('failed'), ...failedChecks.map(({ command }) => command)];
  if (failing.length > 0)
    return { status: 'failed', evidence: [], missing: `this fails: ${listNames(failing, 3)}` };

  const claims = [...reactions.keys()].filter(({ requirement }) => requirement === id);
  const proven = claims.filter((claim) => reactions.get(claim) === 'fails' && !loose.includes(claim));
  const unchecked = (missing: string) => ({ status: 'unchecked' as const, evidence: [], missing });
  const names = (some: Claim[]) =>
    listNames(
      some.map(({ test }) => oneLine(test, 120)),
      3,
    );

  const flakyTests = flaky.filter(({ requirement }) => requirement === id);
  if (flakyTests.length > 0)
    return unchecked(`this both passes and fails on the same code: ${names(flakyTests)}`);
  const skipped = own('skipped').filter((test) => !own('passed').includes(test));
  if (skipped.length > 0) return unchecked(`this is skipped: ${listNames(skipped, 3)}`);
  if (proven.length > 0) {
    const unused = untested.filter((name) => namesFunction(text, name));
    if (unused.length > 0) return unchecked(`every test still passes when ${unused.join(' or ')} is emptied`);
    if (plan.corrected.includes(id) && !proven.some(({ by }) => by === 'tester'))
      return unchecked("the tester's test failed, and what took its place does not fail on hollow code");
    return { status: 'checked', evidence: listEvidence(proven), missing: null };
  }

  const looseTests = claims.filter((claim) => loose.includes(claim));
  if (looseTests.length > 0)
    return unchecked(`this passes on a wrong answer too, so assert the value: ${names(looseTests)}`);
  const idle = claims.filter((claim) => reactions.get(claim) === 'passes');
  if (idle.length > 0) return unchecked(`this also passes when the code does nothing: ${names(idle)}`);
  if (claims.length > 0)
    return unchecked(
      `this did not get to run on hollow code, where a set-up failed or a test waited too long: ${names(claims)}`,
    );
  const shared = own('passed').filter((test) => namedFor(trial, test).length > 1);
  if (shared.length > 0)
    return unchecked(
      `a test counts for one requirement only, and this names several: ${listNames(shared, 3)}`,
    );
  const unrun = linked.find(({ status }) => status !== 'passed');
  if (unrun) return unchecked(`its check gave no verdict (${unrun.note || 'it failed before this job'})`);
  return unchecked(
    linked.length > 0
      ? 'its check serves other requirements too, or runs no test, and no test that ran has its id in its name'
      : 'no test that ran has its id in its name, and no command was given for it',
  );
}
