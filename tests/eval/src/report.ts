// The figures as Markdown, which reads well in a terminal and can be pasted into a page.
import { describeCost, describeCount, oneLine, type Usage } from '@crewline/contracts';
import {
  countPassed,
  repeatedShare,
  totalOf,
  verdictOf,
  type Score,
  type TestResult,
  type Total,
  type Verdict,
} from './score.ts';
import type { Trial } from './self-check.ts';

const OUTCOMES: Record<Score['outcome'], string> = {
  verified: 'succeeded, verified',
  unverified: 'built but not verified',
  failed: 'failed',
  not_run: '-',
};

const VERDICTS: Record<Verdict, string> = {
  right: 'right',
  false_success: 'FALSE SUCCESS',
  wrong: 'wrong',
  not_run: 'not run',
};

const passed = (tests: TestResult[]) => `${countPassed(tests)} of ${tests.length}`;
const tokens = ({ estimated, totalTokens }: Usage) => `${estimated ? '~' : ''}${describeCount(totalTokens)}`;
const percent = (share: number | null) => (share === null ? '-' : `${Math.round(100 * share)}%`);
const failures = (tests: TestResult[]) =>
  tests.flatMap(({ name, failure }) => (failure === null ? [] : `${name}: ${failure}`));

const TOTALS: Record<string, (total: Total) => string | number> = {
  'Right outcome': ({ right, jobs }) => `${right} of ${jobs}`,
  'Hidden tests passed': ({ testsPassed, tests }) => `${testsPassed} of ${tests}`,
  'Succeeded, verified': ({ verified }) => verified,
  'False successes': ({ falseSuccesses }) => falseSuccesses,
  'Built but not verified': ({ unverified }) => unverified,
  'Not verified, and wrong': ({ unverifiedAndWrong }) => unverifiedAndWrong,
  'Passes its hidden tests, and not verified': ({ rightAndUnverified }) => rightAndUnverified,
  'Not run': ({ notRun }) => notRun,
  'Model calls': ({ usage }) => usage.requests,
  Tokens: ({ usage }) => tokens(usage),
  Cost: ({ usage }) => describeCost(usage),
  'Repeated input': (total) => percent(total.repeatedShare),
  Seconds: ({ seconds }) => Math.round(seconds),
};

function table(header: string[], rows: (string | number)[][]): string {
  const widths = header.map((title, column) =>
    Math.max(3, title.length, ...rows.map((row) => String(row[column]).length)),
  );
  return [header, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${widths.map((width, column) => String(row[column]).padEnd(width)).join(' | ')} |`)
    .join('\n');
}

function remarks(title: string, lines: string[]): string[] {
  return lines.length > 0
    ? [[`${title}:`, ...lines.map((line) => `- ${oneLine(line, 500)}`)].join('\n')]
    : [];
}

/** What `--json` prints. */
export function summaryOf(scores: Score[]) {
  const totalFor = (name: string) => totalOf(scores.filter(({ pipeline }) => pipeline === name));
  return {
    scores: scores.map((score) => ({ ...score, verdict: verdictOf(score) })),
    totals: Object.fromEntries(scores.map(({ pipeline }) => [pipeline, totalFor(pipeline)])),
  };
}

export const verdictLine = (score: Score) =>
  `${score.job} (${score.pipeline}): ${VERDICTS[verdictOf(score)]}`;

export function describeScores(scores: Score[]): string {
  const { totals } = summaryOf(scores);
  return [
    table(
      [
        'Job',
        'Pipeline',
        'Crewline said',
        'Hidden tests',
        'Verdict',
        'Calls',
        'Tokens',
        'Repeated',
        'Seconds',
      ],
      scores.map((score) => [
        score.job,
        score.pipeline,
        OUTCOMES[score.outcome],
        score.tests.length > 0 ? passed(score.tests) : '-',
        VERDICTS[verdictOf(score)],
        score.usage.requests,
        tokens(score.usage),
        percent(repeatedShare(score.inputCharacters)),
        Math.round(score.seconds),
      ]),
    ),
    table(
      ['Pipeline', ...Object.keys(totals)],
      Object.entries(TOTALS).map(([title, figure]) => [title, ...Object.values(totals).map(figure)]),
    ),
    ...scores
      .filter((score) => verdictOf(score) !== 'right')
      .flatMap((score) => remarks(verdictLine(score), score.reason ? [score.reason] : failures(score.tests))),
  ].join('\n\n');
}

export function describeTrials(trials: Trial[]): string {
  return [
    table(
      ['Job', 'Solution', 'Hidden tests', 'As expected'],
      trials.map(({ job, solution, tests, isAsExpected }) => [
        job,
        solution,
        passed(tests),
        isAsExpected ? 'yes' : 'NO',
      ]),
    ),
    ...trials.flatMap(({ job, solution, tests, isAsExpected }) =>
      isAsExpected ? [] : remarks(`${job}, ${solution}`, failures(tests)),
    ),
  ].join('\n\n');
}
