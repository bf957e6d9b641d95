// On a large project there is time for only a few planted faults, so their order decides what is learnt.
import { isEdgeCase, type Mutant } from '@crewline/ecosystems';

export type Planted = Mutant & { file: { path: string; mode: string }; isNamed: boolean };

/**
 * Functions that a requirement names are emptied first. Then small slips alternate with emptying the others, since
 * tests of only the main path notice every emptied function. Limits and refusals lead, spread over functions and files.
 */
export function inOrderOfTrying(mutants: Planted[]): Planted[] {
  const spread = (some: Planted[]) =>
    takeTurns(
      takeTurns(some, ({ file }) => file.path),
      ({ file, function: name }) => `${file.path} ${name}`,
    );
  const slips = mutants.filter(({ kind }) => kind === 'line');
  const others = [
    ...spread(slips.filter(({ change }) => isEdgeCase(change))),
    ...spread(slips.filter(({ change }) => !isEdgeCase(change))),
    ...spread(mutants.filter(({ kind, isNamed }) => kind === 'function' && !isNamed)),
  ];
  return [...mutants.filter(({ isNamed }) => isNamed), ...takeTurns(others, ({ kind }) => kind)];
}

/** The first of each group, then the second of each, and so on. */
function takeTurns(mutants: Planted[], groupOf: (mutant: Planted) => string): Planted[] {
  const turns = new Map<string, number>();
  const ranked = mutants.map((mutant) => {
    const turn = turns.get(groupOf(mutant)) ?? 0;
    turns.set(groupOf(mutant), turn + 1);
    return { mutant, turn };
  });
  return ranked.sort((a, b) => a.turn - b.turn).map(({ mutant }) => mutant);
}
