// The commands that answer, resume, retry, steer, pause or cancel a job.
import type { CrewlineClient } from '@crewline/client';
import { isFinal, limitsReached, type Job } from '@crewline/contracts';
import { loadSettings } from '@crewline/settings';
import { InvalidArgumentError, type Command } from 'commander';
import { jobAddress } from '../dashboard-link.ts';
import { followJob } from '../follow-job.ts';
import { withDeliveryFlags } from '../remote/delivery-flags.ts';
import { retryJob, type RetryFlags } from '../retry-job.ts';
import { requireWritable } from '../save-result.ts';
import { connect } from '../stack/connect.ts';
import { callNumbers } from '../terminal/dialogue.ts';
import { onInterrupt } from '../terminal/interrupts.ts';
import { nextStepHint, verdict } from '../terminal/job-text.ts';
import { note, print, toJson } from '../terminal/output.ts';
import { connectForJob } from './choose-model.ts';
import { addCommand, exitWith } from './declare.ts';
import { budgetFrom, withAttemptsFlag, withBudgetFlags } from './flags.ts';

interface ControlFlags extends RetryFlags {
  json?: boolean;
  follow?: boolean;
  out?: string;
  yes?: boolean;
  local?: boolean;
  only?: number[];
}

type Control = (client: CrewlineClient, id: string, words: string[], flags: ControlFlags) => Promise<Job>;

function numbersOfCalls(text: string): number[] {
  const numbers = callNumbers(text);
  if (!numbers) throw new InvalidArgumentError('It must be numbers from 1, as in 1,3.');
  return numbers;
}

function show(job: Job, { json }: ControlFlags): void {
  print(json ? toJson(job, 2) : [verdict(job), ...nextStepHint(job)].join('\n'));
}

/** For a command after which the job runs. A stack of our own stops when we leave, so there it is always followed. */
function continuingAction(command: Command, control: Control): void {
  command
    .option('--follow', 'show the job to its end and save its result, as run does')
    .option('-o, --out <folder>', 'follow it, and save the result here')
    .option('-y, --yes', 'while following, ask nothing')
    .option('--local', 'use an open model on this machine, if a stack must be started')
    .option('--json', 'print the job as JSON')
    .action(
      exitWith(async () => {
        const [id = '', ...words] = command.args;
        const flags = command.opts<ControlFlags>();
        if (flags.out) requireWritable(flags.out);
        const interrupt = onInterrupt();
        await using connection = await connectForJob(loadSettings(), flags, interrupt);
        const job = await control(connection.client, id, words, flags);
        const follows = flags.follow || flags.out || (!connection.isLasting && !isFinal(job.status));
        const isNew = job.id !== id;
        if (isNew) (flags.json ? note : print)(`Job ${job.id} at ${jobAddress(connection, job.id)}`);
        if (!follows) return show(job, flags);
        return await followJob(connection, job.id, {
          ...flags,
          seen: isNew ? 0 : job.messageCount,
          interrupt,
        });
      }),
    );
}

/** For a command that needs no worker. */
function oneShotAction(command: Command, control: Control): void {
  command.option('--json', 'print the job as JSON').action(
    exitWith(async () => {
      const [id = '', ...words] = command.args;
      const flags = command.opts<ControlFlags>();
      await using connection = await connect(loadSettings(), { workers: false });
      show(await control(connection.client, id, words, flags), flags);
    }),
  );
}

export function addJobControlCommands(program: Command): void {
  const add = (usage: string, description: string, example: string) =>
    addCommand(program, usage, description, example);
  continuingAction(
    add(
      'approve <job>',
      "approve a specification, take the questions' defaults, or allow the calls that wait",
      'approve job_01k… --follow',
    ).option('--only <numbers>', 'allow these calls, as in 1,3, and refuse the others', numbersOfCalls),
    (client, id, _, { only }) => client.reply(id, { type: 'approve', only }),
  );
  continuingAction(
    add(
      'deny <job>',
      'cancel a job at its approval or its questions, or refuse the calls that wait',
      'deny job_01k…',
    ),
    (client, id) => client.reply(id, { type: 'deny' }),
  );
  continuingAction(
    add(
      'revise <job> <feedback...>',
      'ask for another version of the specification',
      'revise job_01k… "Add a dark theme"',
    ),
    (client, id, words) => client.reply(id, { type: 'revise', feedback: words.join(' ') }),
  );
  continuingAction(
    add(
      'answer <job> [answers...]',
      'answer the questions in order; "" takes a default',
      'answer job_01k… "SQLite" ""',
    ),
    (client, id, answers) => client.reply(id, { type: 'answer', answers }),
  );
  continuingAction(
    withBudgetFlags(add('resume <job>', 'go on with a paused job', 'resume job_01k… --budget-tokens 500000')),
    async (client, id, _, flags) => {
      const job = await client.resume(id, budgetFrom(flags));
      const reached = limitsReached(job.usage, job.budget);
      if (reached.tokens || reached.usd)
        note('Its budget is still spent, so it will pause again. Give --budget-tokens or --budget-usd.');
      return job;
    },
  );
  const retry = add(
    'retry <job> [feedback...]',
    'post a job that goes on from a failed, cancelled or unverified one',
    'retry job_01k… "Dates are in UTC" --follow',
  )
    .option('--check <command>', 'a check in the place of the earlier one')
    .option('--from-phase <name>', 'do this phase again, and those after it');
  continuingAction(withDeliveryFlags(withAttemptsFlag(withBudgetFlags(retry))), (client, id, words, flags) =>
    retryJob(loadSettings(), client, id, words.join(' '), flags),
  );
  oneShotAction(
    add(
      'steer <job> <text...>',
      "put a steering note into the agents' next turn",
      'steer job_01k… "Use tabs"',
    ),
    async (client, id, words) => {
      const job = await client.steer(id, words.join(' '));
      note('The agents will get the note on their next turn.');
      return job;
    },
  );
  oneShotAction(add('pause <job>', 'hold a job', 'pause job_01k…'), (client, id) => client.pause(id));
  oneShotAction(add('cancel <job>', 'stop a job for good', 'cancel job_01k…'), (client, id) =>
    client.cancel(id),
  );
}
