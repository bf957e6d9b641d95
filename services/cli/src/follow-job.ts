import { describeUsage, isFinal, printable, shellQuote } from '@crewline/contracts';
import { join } from 'node:path';
import { interact } from './interact.ts';
import { exitStatus } from './exit-status.ts';
import { defaultOut, howToApply, saveResult } from './save-result.ts';
import type { Connection } from './stack/connect.ts';
import { describeChanges, nextStepHint, deliveryLines, verdict } from './terminal/job-text.ts';
import { print, toJson } from './terminal/output.ts';
import { Progress } from './terminal/progress.ts';

export interface FollowOptions {
  out?: string;
  /** The user's folder that the job began from, if this command posted it. */
  folder?: string;
  yes?: boolean;
  json?: boolean;
  /** Messages up to this `seq` are not shown again. */
  seen: number;
  interrupt: AbortSignal;
  /** The job needs no approval, and cannot be resumed. */
  isThrowaway?: boolean;
}

/** Shows a job until it ends or cannot go on, answers it from the terminal, and saves its result. */
export async function followJob(
  connection: Connection,
  jobId: string,
  options: FollowOptions,
): Promise<number> {
  const stream = options.json ? process.stderr : process.stdout;
  const job = await watch(connection, jobId, options, stream);
  const lines = ['', verdict(job), ...deliveryLines(job), `Spent: ${describeUsage(job.usage)}`];
  if (isFinal(job.status)) {
    const out = options.out ?? defaultOut(job.id);
    await saveResult(connection.client, job.id, out);
    lines.push(...describeChanges(await connection.client.changes(job.id)));
    lines.push(`Result: ${out}`, `Report: ${join(out, 'reports/final_report.md')}`);
    if (job.status === 'succeeded') lines.push(...(await howToApply(job, out, options.folder)));
    const steps = [`cd ${shellQuote(join(out, 'code'))}`, ...job.howToRun];
    if (job.status === 'succeeded' && steps.length > 1)
      lines.push(`Run it: ${printable(steps.join(' && '))}`);
  }
  if (!options.isThrowaway) {
    const flags = [
      ...(options.out ? ['--out', options.out] : ['--follow']),
      ...(connection.local ? ['--local'] : []),
    ];
    lines.push(...nextStepHint(job, flags));
  }
  stream.write(`${lines.join('\n')}\n`);
  if (options.json) print(toJson(job, 2));
  return exitStatus(job);
}

async function watch(
  { client }: Connection,
  jobId: string,
  options: FollowOptions,
  stream: NodeJS.WriteStream,
) {
  const { interrupt, yes } = options;
  using display = new Progress(client, jobId, options.seen, stream, !!(yes ?? options.isThrowaway));
  const get = () => client.job(jobId, { wait: stream.isTTY ? 0.5 : 2, signal: interrupt });
  const job = await interact({ get, reply: (reply) => client.reply(jobId, reply), display }, interrupt, yes);
  // It may have ended just now.
  return job ?? (await client.pause(jobId).catch(() => client.job(jobId)));
}
