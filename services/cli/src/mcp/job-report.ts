// A job as an editor's agent is told of it: each report ends with the tool that would move the job.
import type { CrewlineClient } from '@crewline/client';
import { clipText, describeUsage, isFinal, plural, printable, type Job } from '@crewline/contracts';
import { describeInput, deliveryLines, verdict } from '../terminal/job-text.ts';
import { progressLine } from '../terminal/message-line.ts';
import { toJson } from '../terminal/output.ts';

const PROGRESS_LINES = 60;
const DOCUMENT_CHARACTERS = 20_000;

export function report(job: Job): string {
  const lines = [
    `Job ${job.id}: ${job.status}`,
    verdict(job),
    ...deliveryLines(job),
    `Spent: ${describeUsage(job.usage)}`,
  ];
  if (job.status === 'succeeded' && job.howToRun.length > 0)
    lines.push(`To run it, in its code folder: ${job.howToRun.join(' && ')}`);
  return printable([...lines, nextStepHint(job)].join('\n'));
}

function nextStepHint(job: Job): string {
  const { status, input, reason, budget } = job;
  const retry = job.verification.status === 'passed' ? '' : ' If the user agrees, retry_job goes on from it.';
  if (isFinal(status))
    return `Next: save_result or apply_result, or read_result_file with reports/final_report.md.${retry}`;
  if (reason?.code === 'budget_exhausted')
    return `Next: if the user agrees, resume_job with a larger budget than ${toJson(budget)}.`;
  if (status === 'paused') return 'Next: resume_job, once the cause is fixed.';
  if (!input) return 'Next: wait_for_job.';
  const id = `input_id ${input.id}`;
  if (input.type === 'confirmation')
    return `\n${toJson(input.calls)}\n\nNext: show these calls to the user. If they agree, allow_calls with ${id}; if not, reply_to_job with deny.`;
  const replies =
    input.type === 'approval' ? 'approve, revise or deny' : 'answers in order (the defaults are in brackets)';
  return `\n${clipText(describeInput(input), DOCUMENT_CHARACTERS)}\n\nNext: reply_to_job with ${id} and ${replies}.`;
}

/** What has happened after a message, and the id of the last message that it covers. */
export async function progressSince(client: CrewlineClient, jobId: string, after: string | undefined) {
  const lines: string[] = [];
  let last = after;
  for (let isMore = true; isMore;) {
    const { items, next } = await client.messages(jobId, { after: last, limit: 1_000 });
    lines.push(...items.flatMap((message) => progressLine(message) ?? []));
    last = items.at(-1)?.id ?? last;
    isMore = next !== null;
  }
  const skipped = lines.length - PROGRESS_LINES;
  const shown = [
    ...(skipped > 0 ? [`[${plural(skipped, 'earlier line')} left out]`] : []),
    ...lines.slice(-PROGRESS_LINES),
  ];
  return { text: printable(shown.join('\n')) || 'Nothing new.', last };
}
