import { requirementId } from '@crewline/contracts';
import { documentOf, parentOf } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';

export interface Requirement {
  id: string;
  text: string;
}

// The id opens its line, after any bullet, number, heading mark, table bar, check box or emphasis.
const REQUIREMENT = /^(?:[\s#>|*_`+•[\]().\d-]|\[x\]){0,24}FR[\s\p{Pd}_]?(\d+(?:\.\d+)*)(.*)$/iu;
const LEAD_IN = /^[*_`\])]*\s*(?:[:：.|]|\p{Pd}(?=\s))?(?:[*_]+(?=\s))?/u;

export function parseRequirements(prd: string): Requirement[] {
  const found = new Map<string, string>();
  for (const line of prd.split(/\r?\n/)) {
    const [, number, rest = ''] = REQUIREMENT.exec(line) ?? [];
    const text = rest.replace(LEAD_IN, '').replace(/\|\s*$/, '');
    const id = requirementId(number ?? '');
    if (number && text.trim() && !found.has(id)) found.set(id, text.trim());
  }
  return [...found].map(([id, text]) => ({ id, text }));
}

export function requirementsOf(state: BuildState): Requirement[] {
  return parseRequirements(documentOf(state, 'lists-requirements') ?? '');
}

export function unchangedIds(prd: string, earlierPrd: string): string[] {
  const earlier = parseRequirements(earlierPrd);
  return parseRequirements(prd)
    .filter(({ id, text }) => earlier.some((old) => old.id === id && old.text === text))
    .map(({ id }) => id);
}

/** Requirements that a follow-up has taken over from its parent word for word. */
export function inheritedIds(state: BuildState): string[] {
  return unchangedIds(documentOf(state, 'lists-requirements') ?? '', parentOf(state)?.prd ?? '');
}

export function uncoveredRequirements(state: BuildState): string[] {
  const covered = new Set([
    ...inheritedIds(state),
    ...(state.retry?.checks.flatMap(({ proves, isOwn }) => (isOwn ? proves : [])) ?? []),
    ...state.tasks.flatMap((task) => task.requirements),
  ]);
  return requirementsOf(state)
    .map(({ id }) => id)
    .filter((id) => !covered.has(id));
}
