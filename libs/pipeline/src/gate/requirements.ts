import type { RequirementVerdict } from '@crewline/contracts';
import { documentOf, parentOf } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import { activeChecks } from './checks.ts';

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

/** `fr1`, `FR-01` and `1` all mean FR-1. */
export function requirementId(written: string): string {
  return written.trim().replace(/^(?:FR[\s\p{Pd}_]?)?0*(\d)/iu, 'FR-$1');
}

export function requirementsOf(state: BuildState): Requirement[] {
  return parseRequirements(documentOf(state, 'lists-requirements') ?? '');
}

/** Requirements that a follow-up has taken over from its parent word for word. */
function inheritedIds(state: BuildState): string[] {
  const earlier = parseRequirements(parentOf(state)?.prd ?? '');
  return requirementsOf(state)
    .filter(({ id, text }) => earlier.some((old) => old.id === id && old.text === text))
    .map(({ id }) => id);
}

export function uncoveredRequirements(state: BuildState): string[] {
  const covered = new Set([...inheritedIds(state), ...state.tasks.flatMap((task) => task.requirements)]);
  return requirementsOf(state)
    .map(({ id }) => id)
    .filter((id) => !covered.has(id));
}

/** A requirement is checked only by a check that passes on the result and fails without its task's code. */
export function traceRequirements(state: BuildState): RequirementVerdict[] {
  const inherited = inheritedIds(state);
  const checks = activeChecks(state);
  const statusOf = (command: string) =>
    state.verification.results.find((result) => result.command === command)?.status;

  return requirementsOf(state).map(({ id, text }) => {
    const linked = checks.filter(
      (check) => check.requirements.includes(id) && (check.source === 'task' || inherited.includes(id)),
    );
    const hasFailed = linked.some(({ command }) => statusOf(command) === 'failed');
    const isChecked = linked.some(({ command, proven }) => proven && statusOf(command) === 'passed');
    return {
      id,
      text,
      tasks: state.tasks.filter((task) => task.requirements.includes(id)).map(({ number }) => number),
      checks: [...new Set(linked.map(({ command }) => command))],
      status: hasFailed ? 'failed' : isChecked ? 'checked' : 'unchecked',
    };
  });
}
