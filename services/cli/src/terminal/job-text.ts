import {
  describeLeftOut,
  describeRequirement,
  describeUsage,
  isFinal,
  limitsReached,
  oneLine,
  verdictDetails,
  plural,
  printable,
  shellQuote,
  type Changes,
  type InputRequest,
  type Job,
} from '@crewline/contracts';
import { CREWLINE } from './command-name.ts';
import { columns, paint, toJson } from './output.ts';

export function statusWords({ status, verification }: Job): string {
  return status === 'succeeded' && verification.status !== 'passed' ? 'built but not verified' : status;
}

export function verdict(job: Job): string {
  const { status, reason, verification } = job;
  const why = reason ? ` (${reason.code}): ${printable(reason.message)}` : '.';
  if (status === 'paused') return paint.yellow(`Paused${why}`);
  if (status === 'input_required') return paint.yellow(`Waiting for your reply (${job.input?.type}).`);
  if (!verification.summary) return `${status === 'queued' ? 'Queued' : `Running ${job.phase}`}${why}`;
  const colour =
    status === 'failed' ? paint.red : verification.status === 'passed' ? paint.green : paint.yellow;
  const requirements = { title: 'Requirements', lines: verification.requirements.map(describeRequirement) };
  const details = status === 'cancelled' ? [] : [requirements, ...verdictDetails(job)];
  return [colour(printable(verification.summary)), ...details.flatMap(listed)].join('\n');
}

function listed({ title, lines }: { title: string; lines: string[] }): string[] {
  if (lines.length === 0) return [];
  const most = title === 'Requirements' ? 50 : 8;
  const rest = lines.length > most ? [`and ${lines.length - most} more, in the report`] : [];
  return [
    `${title}:`,
    ...[...lines.slice(0, most), ...rest].map((line) => `  ${oneLine(printable(line), 500)}`),
  ];
}

export function deliveryLines({ leftOut, delivery }: Job): string[] {
  return [
    ...describeLeftOut(leftOut, 5).map((line) => paint.yellow(printable(`Not delivered: ${line}.`))),
    ...(delivery ? [printable(`Pushed: ${delivery.branch} at ${delivery.commit.slice(0, 7)}`)] : []),
    ...(delivery?.url ? [printable(`Pull request: ${delivery.url}`)] : []),
  ];
}

/** A line with the command to run next, if the job waits for its user or has not ended well. */
export function nextStepHint(job: Job, resumeFlags: string[] = []): string[] {
  const command = (...words: string[]) => [CREWLINE, ...words].join(' ');
  if (job.status === 'paused') {
    const budget =
      job.budget.usd !== null && limitsReached(job.usage, job.budget).usd
        ? ['--budget-usd', String(job.budget.usd * 2)]
        : ['--budget-tokens', String(Math.max(job.budget.tokens, job.usage.totalTokens) * 2)];
    const flags = [
      ...(job.reason?.code === 'budget_exhausted' ? budget : []),
      ...resumeFlags.map((flag) => (flag.startsWith('--') ? flag : shellQuote(flag))),
    ];
    return [`To go on: ${command('resume', job.id, ...flags)}`];
  }
  if (isFinal(job.status) && job.verification.status !== 'passed')
    return [`To go on: ${command('retry', job.id)} "FEEDBACK"`];
  if (!job.input) return [];
  const moves = {
    approval: `${command('approve', job.id)}, or revise ID "FEEDBACK", or deny ID`,
    questions: `${command('answer', job.id)} "FIRST ANSWER" ...`,
    confirmation: `${command('approve', job.id)}, perhaps with --only NUMBERS, or deny ID`,
  };
  return [`To go on: ${moves[job.input.type]}`];
}

export function describeInput(input: InputRequest): string {
  if (input.type === 'approval') {
    const remarks = [
      { title: '\nAssumptions', lines: input.assumptions },
      { title: '\nGaps, which will keep the job from being verified', lines: input.gaps },
    ];
    return [printable(input.document).trim(), ...remarks.flatMap(listed)].join('\n');
  }
  if (input.type === 'questions')
    return input.questions.map((item) => printable(`${item.question} [${item.default}]`)).join('\n');
  // As JSON, a line break or a control character in a command shows as what it is.
  return input.calls
    .map((call) =>
      call.preview ? printable(call.preview) : `${printable(call.name)} ${toJson(call.arguments)}`,
    )
    .map((text, index, all) => (all.length > 1 ? `${index + 1}. ${text}` : text))
    .join('\n');
}

export function describeJob(job: Job): string {
  const tasks = job.tasks.map(
    ({ number, status, title }) =>
      `  ${String(number).padStart(2)}  ${status.padEnd(9)}  ${oneLine(printable(title))}`,
  );
  const agents = Object.entries(job.usageByAgent).map(
    ([agent, usage]) => `  ${agent.padEnd(9)}  ${describeUsage(usage)}`,
  );
  const input = job.input && describeInput(job.input);
  return [
    `${paint.bold(job.id)}  ${oneLine(printable(job.idea), 80)}`,
    verdict(job),
    ...deliveryLines(job),
    ...(tasks.length > 0 ? ['Tasks:', ...tasks] : []),
    `Spent: ${describeUsage(job.usage)}`,
    ...agents,
    ...(input ? ['', input, ''] : []),
    ...nextStepHint(job),
  ].join('\n');
}

/** The lines under the progress in a terminal, redrawn as the job moves. */
export function statusBar(job: Job): string {
  const phases = job.phases
    .map((phase) => (phase === job.phase ? paint.bold(phase) : paint.dim(phase)))
    .join(paint.dim(' › '));
  const running = job.tasks.filter(({ status }) => status === 'running');
  return [
    '',
    ...running.slice(0, 8).map(({ number, title }) => `  ● task ${number}: ${oneLine(printable(title), 60)}`),
    ...(job.reason ? [paint.yellow(`  ${oneLine(printable(job.reason.message))}`)] : []),
    `  ${phases}  ${paint.dim(describeUsage(job.usage))}`,
  ].join('\n');
}

export function describeChanges({ items }: Changes): string[] {
  const files = items.filter(({ kind }) => kind !== 'unchanged');
  const lines = (some: typeof files) =>
    `+${some.reduce((sum, { added }) => sum + added, 0)} -${some.reduce((sum, { removed }) => sum + removed, 0)}`;
  const shown = files
    .slice(0, 10)
    .map((file) => [`  ${file.kind}`, oneLine(printable(file.path)), lines([file])]);
  if (files.length === 0) return [];
  return [
    `Changed: ${plural(files.length, 'file')}, ${lines(files)}`,
    columns(shown),
    ...(files.length > shown.length ? [`  and ${files.length - shown.length} more`] : []),
  ];
}
