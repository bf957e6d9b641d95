import {
  describeCost,
  describeCount,
  describeSuite,
  oneLine,
  PROJECT_FILE,
  verdictDetails,
  describeEvidence,
  listNames,
  type Job,
  type Usage,
} from '@crewline/contracts';
import { checkOwner } from '../gate/checks.ts';
import { viewJob } from '../job/job-view.ts';
import { earlierChecksOf, taskOf } from '../job/lookups.ts';
import type { BuildState } from '../job/state.ts';
import { bullets, code, fenced, page, plain, prose, section, shortCommit, table } from './markdown.ts';

export function renderFinalReport(state: BuildState): string {
  const job = viewJob(state);
  const { checks } = job.verification;
  const outputs = (status: string) =>
    checks
      .filter((check) => check.status === status)
      .map((check) => `${short(check.command)} (${plain(check.note)}):\n\n${fenced(check.output)}`);
  return page(
    'Final report',
    verdict(state, job),
    section('Requirements', requirementsTable(state, job)),
    ...verdictDetails(job).map(({ title, lines }) => section(title, bullets(lines.map(prose)))),
    section('Delivery', job.delivery !== null && describeDelivery(job.delivery)),
    section('Idea', fenced(job.idea)),
    section(
      'How to run it',
      job.howToRun.length > 0 && `In \`code/\`:\n\n${fenced(job.howToRun.join('\n'), 'sh')}`,
    ),
    section(
      'Checks',
      checks.length > 0 &&
        table(
          ['Verdict', 'Command', 'What it is'],
          checks.map((check) => [check.status.replace('_', ' '), short(check.command), checkOwner(check)]),
        ),
    ),
    section('Failures', ...outputs('failed')),
    section('The baseline', ...baselineBlocks(job)),
    section('Checks that failed before this job', ...outputs('failed_before')),
    section(
      'Not delivered',
      bullets(job.leftOut.map(({ path, reason }) => `${code(path)}: ${plain(reason)}.`)),
    ),
    section(
      'Not checked',
      bullets(
        checks.flatMap(({ status, command, note }) =>
          status === 'not_checked' ? `${short(command)}: ${plain(note)}.` : [],
        ),
      ),
    ),
    section('Changes to checks and tests', bullets(changesToChecks(state))),
    section('Tasks', tasksTable(job)),
    section('Time, tokens and cost', spendTable(state, job), spendNote(state, job)),
    section('The long checks in full', ...longChecks(job)),
  );
}

function describeDelivery({ branch, commit, url }: NonNullable<Job['delivery']>): string {
  return `Pushed to ${code(branch)} as ${shortCommit(commit)}.${url ? ` The pull request is ${code(url)}.` : ''}`;
}

const SHORT_COMMAND = 160;
const short = (command: string) => code(command.length > SHORT_COMMAND ? oneLine(command, 60) : command);

function baselineBlocks({ baseline }: Job): (string | false)[] {
  if (baseline?.status !== 'taken') return [];
  const { suites, problem, found } = baseline;
  return [
    problem !== null && fenced(problem),
    bullets(suites.map((suite) => `${short(suite.command)}: ${plain(describeSuite(suite))}.`)),
    found !== null &&
      `An agent found these commands. To spare the next job that search, save them as ${code(PROJECT_FILE)}:\n\n${fenced(JSON.stringify(found, null, 2), 'yaml')}`,
  ];
}

function longChecks({ verification, tasks }: Job): string[] {
  const commands = [
    ...verification.checks.map(({ command }) => command),
    ...tasks.flatMap(({ check }) => check ?? []),
  ];
  return [...new Set(commands)]
    .filter(({ length }) => length > SHORT_COMMAND)
    .map((command) => fenced(command, 'sh'));
}

function verdict({ verification }: BuildState, job: Job): string {
  if (job.status === 'cancelled') return '**Cancelled.** The code is as far as it got, and was not verified.';
  if (job.reason) return `**Failed** (${code(job.reason.code)}). ${plain(job.reason.message)}`;
  const [, lead, rest = ''] = /^(.*?[.:]) (.*)/s.exec(job.verification.summary ?? '') ?? [];
  return `**${lead}** ${plain(rest)} The checks ran on commit ${shortCommit(verification.commit)} in a clean checkout.`;
}

function requirementsTable(state: BuildState, job: Job): string | false {
  const rows = job.verification.requirements.map(({ id, text, tasks, checks, status, evidence, missing }) => [
    id,
    prose(text),
    status,
    plain(missing ?? listNames(evidence.map(describeEvidence), 3)) || checks.map(short).join(', '),
    tasks.join(', '),
    tasks.flatMap((number) => shortCommit(taskOf(state, number).commit) || []).join(', '),
  ]);
  return rows.length > 0 && table(['Id', 'Requirement', 'Verdict', 'Evidence', 'Tasks', 'Commits'], rows);
}

function changesToChecks(state: BuildState): string[] {
  const { tasks } = state;
  return tasks.flatMap(({ number, replaces, changedTests, restored }) => {
    const retired =
      tasks.find((task) => task.number === replaces)?.check ??
      earlierChecksOf(state).find((check) => check.number !== null && check.number === replaces)?.command;
    return [
      retired && `Task ${number} retired check ${replaces}, ${code(retired)}.`,
      changedTests.length > 0 &&
        `Task ${number} changed earlier tests: ${changedTests.map(code).join(', ')}.`,
      restored.length > 0 &&
        `Task ${number} changed protected files, which were restored: ${restored.map(code).join(', ')}.`,
    ].filter((line) => typeof line === 'string');
  });
}

function tasksTable({ tasks }: Job): string | false {
  const rows = tasks.map((task) => [
    String(task.number),
    plain(task.title),
    task.reason ? `${task.status}: ${plain(task.reason)}` : task.status,
    shortCommit(task.commit),
    describeCount(task.usage.totalTokens),
    describeCost(task.usage),
  ]);
  return rows.length > 0 && table(['Task', 'Title', 'Status', 'Commit', 'Tokens', 'Cost'], rows);
}

function spendTable({ spend }: BuildState, job: Job): string {
  const row = (name: string, usage: Usage, modelMs: number) => [
    name,
    ...[usage.requests, usage.inputTokens, usage.outputTokens, usage.totalTokens].map(describeCount),
    describeCost(usage),
    seconds(modelMs),
  ];
  const agents = Object.entries(spend);
  const totalMs = agents.reduce((sum, [, { modelMs }]) => sum + modelMs, 0);
  return table(
    ['Agent', 'Model calls', 'Input tokens', 'Output tokens', 'All tokens', 'Cost', 'Model time'],
    [
      ...agents.map(([name, { usage, modelMs }]) => row(name, usage, modelMs)),
      row('Total', job.usage, totalMs),
    ],
  );
}

function spendNote({ ending, createdAt, updatedAt }: BuildState, { usage }: Job): string {
  const estimates = usage.estimated
    ? ' Some token counts are estimates, because the provider gave none.'
    : '';
  return `From posting to the end took ${seconds((ending?.at ?? updatedAt) - createdAt)}.${estimates}`;
}

const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;
