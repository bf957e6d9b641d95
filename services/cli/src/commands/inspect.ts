// The commands that only read.
import {
  errorMessage,
  jobStatuses,
  messageTypes,
  oneLine,
  printable,
  type JobStatus,
  type MessageFilter,
} from '@crewline/contracts';
import { loadSettings } from '@crewline/settings';
import { Option, type Command } from 'commander';
import { defaultOut, howToApply, saveResult } from '../save-result.ts';
import { connect } from '../stack/connect.ts';
import { onInterrupt } from '../terminal/interrupts.ts';
import { describeJob, statusWords, verdict } from '../terminal/job-text.ts';
import { logLine } from '../terminal/message-line.ts';
import { columns, note, print, toJson } from '../terminal/output.ts';
import { addCommand, exitWith } from './declare.ts';
import { wholeNumber, withPageFlags, type PageFlags } from './flags.ts';
import { pageTable, queryAction } from './query-action.ts';

export function addInspectCommands(program: Command): void {
  queryAction(
    addCommand(program, 'status <job>', 'show a job, and what would move it', 'status job_01k…'),
    async (client, id) => {
      const job = await client.job(id);
      return { value: job, text: describeJob(job) };
    },
  );

  queryAction<PageFlags & { status?: JobStatus }>(
    withPageFlags(
      addCommand(program, 'jobs', 'list jobs, newest first', 'jobs --status paused').addOption(
        new Option('--status <status>', 'only jobs with this status').choices(jobStatuses),
      ),
    ),
    async (client, _, { status, limit, cursor }) => {
      const page = await client.jobs({ status, limit, cursor });
      const rows = page.items.map((job) => [
        job.id,
        statusWords(job),
        job.reason?.code ?? '',
        oneLine(printable(job.idea), 60),
      ]);
      return {
        value: page,
        text: pageTable(['JOB', 'STATUS', 'REASON', 'IDEA'], rows, page.next) ?? 'No jobs.',
      };
    },
  );

  queryAction<{ out?: string }>(
    addCommand(
      program,
      'get <job>',
      "save a job's result, also of a running or failed one",
      'get job_01k… --out calculator',
    ).option('-o, --out <folder>', 'where it goes (default: output/<job id>)'),
    async (client, id, flags) => {
      const job = await client.job(id);
      const out = flags.out ?? defaultOut(job.id);
      await saveResult(client, id, out);
      return {
        value: { ...job, out },
        text: [verdict(job), `Result: ${out}`, ...(await howToApply(job, out))].join('\n'),
      };
    },
  );

  queryAction(addCommand(program, 'workers', 'show replicas and queue depths', 'workers'), async (client) => {
    const fleet = await client.workers();
    const rows = Object.entries(fleet.queues).map(([name, { waiting, active, delayed }]) => {
      const replicas = fleet.items.filter(({ service }) => service === name);
      const where = replicas.map(({ host, pid }) => `${printable(host)}:${pid}`).join(' ');
      return [name, ...[replicas.length, active, waiting, delayed].map(String), where];
    });
    return {
      value: fleet,
      text: columns([['SERVICE', 'REPLICAS', 'ACTIVE', 'WAITING', 'DELAYED', 'PROCESSES'], ...rows]),
    };
  });

  addCommand(
    program,
    'tail [job]',
    "follow a job's log from its start, or the fleet's from now",
    'tail --agent coder --type tool_call',
  )
    .option('--agent <name>', 'only messages to or from this party')
    .addOption(new Option('--type <type>', 'only messages of this type').choices(messageTypes))
    .option('--task <number>', 'only messages about this task', wholeNumber)
    .option('--after <id>', 'start after this message; 0 is the start, and now the end')
    .option('--full', 'print whole messages')
    .option('--json', 'print each message as one line of JSON')
    .action(exitWith(tail));
}

async function tail(
  id: string | undefined,
  flags: MessageFilter & { after?: string; full?: boolean; json?: boolean },
) {
  const { agent, type, task, after = id ? undefined : 'now' } = flags;
  const signal = onInterrupt();
  await using connection = await connect(loadSettings(), { workers: false, signal });
  let isLost = false;
  const onOutage = (error: unknown) => {
    if (isLost !== !!error) note(error ? `${errorMessage(error)} Trying again.` : 'Connected again.');
    isLost = !!error;
  };
  for await (const message of connection.client.follow(id ?? null, {
    agent,
    type,
    task,
    after,
    signal,
    onOutage,
  })) {
    print(flags.json ? toJson(message) : logLine(message, { full: flags.full, withJob: !id }));
  }
}
