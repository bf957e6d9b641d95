// A pull request's words. All that a model or a user wrote is made inert.
import {
  clipText,
  describeEvidence,
  oneLine,
  summariseVerdict,
  titleOf,
  verdictDetails,
  type Job,
} from '@crewline/contracts';
import { inertMarkdown, inertText } from '@crewline/forges';

const LISTED = 30;

const line = (text: string, characters = 500) => inertMarkdown(oneLine(text, characters));
const row = (cells: string[]) => `| ${cells.join(' | ')} |`;
const table = (head: string[], rows: string[][]) =>
  rows.length > 0 ? [head, head.map(() => '---'), ...rows].map(row).join('\n') : '';

/** `idea` is that of the job which opened the pull request, and `job` has pushed `commit` since. */
export function describePullRequest(
  running: Job,
  { idea, issue, commit }: { idea: string; issue: number | null; commit: string },
) {
  const job = { ...running, status: 'succeeded' as const };
  const { requirements, checks, status } = job.verification;
  const quoted = (text: string) =>
    clipText(text, 2_000)
      .split('\n')
      .map((part) => `> ${inertMarkdown(part)}`)
      .join('\n');
  const sections: [string, string][] = [
    ['Asked for', quoted(idea)],
    ['Latest change', job.idea === idea ? '' : quoted(job.idea)],
    [
      'Requirements',
      table(
        ['Id', 'Requirement', 'Verdict', 'Evidence'],
        requirements.map(({ id, text, status: verdict, evidence, missing }) => [
          id,
          line(text),
          verdict,
          line(missing ?? evidence.slice(0, 3).map(describeEvidence).join('; ')),
        ]),
      ),
    ],
    ...verdictDetails(job).map(({ title, lines }): [string, string] => [
      title,
      [...lines.slice(0, LISTED), ...(lines.length > LISTED ? [`and ${lines.length - LISTED} more`] : [])]
        .map((text) => `- ${line(text)}`)
        .join('\n'),
    ]),
    [
      'Checks',
      table(
        ['Verdict', 'Command'],
        checks.slice(0, LISTED).map((check) => [check.status.replace('_', ' '), line(check.command, 120)]),
      ),
    ],
  ];
  const body = [
    `**${line(summariseVerdict(job) ?? '', 3_000)}**`,
    `Crewline ran these checks on the files of ${commit}, in job \`${job.id}\`.`,
    issue === null ? '' : `Closes #${issue}.`,
    ...sections.flatMap(([title, text]) => (text ? `### ${title}\n\n${text}` : [])),
  ];
  return {
    title: inertText(titleOf(idea)),
    body: body.filter(Boolean).join('\n\n'),
    isDraft: status !== 'passed',
  };
}
