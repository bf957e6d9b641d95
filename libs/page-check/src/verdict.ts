import { clipText, plural } from '@crewline/contracts';
import type { Findings } from './page-watch.ts';

/** 77 is the status that test harnesses read as "skipped". */
export const EXIT_CODES = { passed: 0, failed: 1, not_checked: 77 } as const;

/** Begins a line of a check that passed, and would also pass on a page that does nothing. */
const PROVES_NOTHING = 'check-page: proves nothing: ';

export interface Verdict {
  status: keyof typeof EXIT_CODES;
  report: string;
}

export function verdict(status: Verdict['status'], summary: string, details: string[] = []): Verdict {
  return { status, report: [`check-page: ${status.replace('_', ' ')}: ${summary}`, ...details].join('\n') };
}

export interface Visit {
  findings: Findings;
  steps: number;
  /** Why the steps did not all run. */
  failure: string | null;
  /** Why they would pass on a page that does nothing. */
  weakness: string | null;
  outline: string;
}

const MAX_OUTLINE = 2500;

export function verdictOnVisit({ findings, steps, failure, weakness, outline }: Visit): Verdict {
  const { faults, errors, outOfReach, notes } = findings;
  const problems = [...(failure ? [failure] : []), ...faults, ...errors];
  const shown = clipText(outline, MAX_OUTLINE);
  const context = [
    ...[...outOfReach, ...notes].map((note) => `Note: ${note}`),
    'Outline:',
    shown || '(an empty page)',
  ];

  const [missing] = outOfReach;
  if (missing && faults.size === 0 && (problems.length > 0 || outline === '')) {
    return verdict('not_checked', `${missing}, which may be why the page did not work`, [
      ...problems,
      ...context,
    ]);
  }
  const [first, ...others] = problems;
  if (first) return verdict('failed', first, [...others, ...context]);
  const done = steps === 0 ? 'the page loads' : plural(steps, 'step');
  return verdict('passed', `${done}, no errors`, [
    ...(weakness ? [`${PROVES_NOTHING}${weakness}`] : []),
    ...context,
  ]);
}

/** Whether a command's output shows pages that passed, and each in a way that would pass whatever the page did. */
export function provesNothing(output: string): boolean {
  const count = (start: string) => output.split('\n').filter((line) => line.startsWith(start)).length;
  const pages = count('check-page: passed');
  return pages > 0 && pages === count(PROVES_NOTHING);
}
