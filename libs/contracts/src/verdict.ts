// The verdict in words. The terminal, the report, the API, webhooks, MCP and the dashboard all take it from here.
import { plural } from './amounts.ts';
import type { Evidence, Retired, Unnoticed } from './evidence.ts';
import type { Job } from './job.ts';
import { oneLine } from './text.ts';

type Judged = Pick<Job, 'status' | 'reason'> & { verification: Omit<Job['verification'], 'summary'> };

export function listNames(names: string[], most = 10): string {
  const shown = names.slice(0, most).map((name) => oneLine(name, 300));
  return shown.join('; ') + (names.length > most ? `; and ${names.length - most} more` : '');
}

/** Null until the job has ended. */
export function summariseVerdict({ status, reason, verification }: Judged): string | null {
  if (status === 'failed') return `Failed (${reason?.code}): ${reason?.message}`;
  if (status === 'cancelled') return 'Cancelled.';
  if (status !== 'succeeded') return null;
  const { requirements, checks, gaps } = verification;
  if (verification.status !== 'passed')
    return `Built but not verified. ${gaps.map(asSentence).join(' ') || 'No check shows that this code works.'}`;
  const passed = new Set(checks.flatMap((check) => (check.status === 'passed' ? check.command : [])));
  const checked = requirements.filter((requirement) => requirement.status === 'checked');
  const facts = [
    passed.size > 0 ? `${plural(passed.size, 'check')} passed` : 'new tests passed',
    requirements.length > 0 && `${checked.length} of ${plural(requirements.length, 'requirement')} checked`,
  ];
  const isStillRed = checks.some((check) => check.status === 'failed_before');
  return `Verified: ${facts.filter(Boolean).join(', ')}.${isStillRed ? ' What failed before this job still does.' : ''}`;
}

const asSentence = (text: string) => (/[.!?]$/.test(text) ? text : `${text}.`);

const AUTHORS = {
  tester: 'the tester',
  coder: 'a coder',
  user: 'you',
  project: 'the project',
  planner: 'the planner',
};

export const describeEvidence = ({ test, by }: Evidence) => `${oneLine(test, 100)} (by ${AUTHORS[by]})`;

const describeUnnoticed = ({ file, line, function: name, change }: Unnoticed) =>
  `${file}:${line}${name ? ` in ${name}` : ''}: ${change}`;

const describeRetired = ({ test, by, reason, isAllowed }: Retired) =>
  `${oneLine(test, 200)} (by ${AUTHORS[by]}${isAllowed ? '' : ', without permission'}): ${oneLine(reason, 300)}`;

export function describeRequirement({
  id,
  status,
  evidence,
  missing,
}: Job['verification']['requirements'][number]) {
  const [first, ...others] = evidence;
  const detail =
    missing ?? (first && describeEvidence(first) + (others.length > 0 ? `, and ${others.length} more` : ''));
  return `${id} ${status}${detail ? `: ${detail}` : ''}`;
}

/** What follows the summary and the requirements, in order. A part with nothing to say is left out. */
export function verdictDetails({ status, verification }: Judged): { title: string; lines: string[] }[] {
  const { requirements, evidence, regressions, retired, unnoticed, mutantsTried, assumptions, gaps, notes } =
    verification;
  return [
    {
      title: 'Evidence for the change',
      lines: requirements.length > 0 ? [] : evidence.map(describeEvidence),
    },
    { title: 'Tests that passed before this job, and do not now', lines: regressions },
    { title: 'Retired or corrected tests', lines: retired.map(describeRetired) },
    {
      title: `No test noticed ${unnoticed.length} of ${plural(mutantsTried, 'planted change')}`,
      lines: unnoticed.map(describeUnnoticed),
    },
    { title: 'Assumptions', lines: assumptions },
    // Otherwise the summary has them.
    { title: 'Gaps', lines: status === 'succeeded' ? [] : gaps },
    { title: 'Notes', lines: notes },
  ].filter(({ lines }) => lines.length > 0);
}
