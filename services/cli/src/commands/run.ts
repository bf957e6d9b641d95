import type { CrewlineClient } from '@crewline/client';
import {
  describeLeftOut,
  isJobId,
  jobRequestSchema,
  SetupError,
  type Job,
  type JobRequest,
} from '@crewline/contracts';
import { loadSettings, readTextFile } from '@crewline/settings';
import type { Command } from 'commander';
import { jobAddress } from '../dashboard-link.ts';
import { followJob } from '../follow-job.ts';
import { packProject } from '../pack-project.ts';
import { checkOut } from '../save-result.ts';
import { connect } from '../stack/connect.ts';
import { CREWLINE } from '../terminal/command-name.ts';
import { onInterrupt } from '../terminal/interrupts.ts';
import { askLine } from '../terminal/lines.ts';
import { note, print, toJson } from '../terminal/output.ts';
import { connectToWork } from './choose-model.ts';
import { addCommand, exitWith } from './declare.ts';
import { budgetFrom, withBudgetFlags, type BudgetFlags } from './flags.ts';
import { repeated, setupFrom, withSetupFlags, type SetupFlags } from './setup-flags.ts';

interface JobFlags extends BudgetFlags, SetupFlags {
  file?: string;
  yes?: boolean;
  check?: string;
  from?: string;
  protect?: string[];
  retire?: string[];
  pipeline?: string;
  webhook?: string;
  json?: boolean;
}

function withJobFlags(command: Command): Command {
  return withSetupFlags(withBudgetFlags(command))
    .option('-f, --file <path>', 'read the idea from a file, or with - from standard input')
    .option('-y, --yes', 'ask nothing: take each default and approve the specification')
    .option('--check <command>', 'a shell command that must pass on the result')
    .option('--from <folder|job>', "change an existing project, or an earlier job's result")
    .option('--protect <glob>', 'existing files that no agent may change (repeatable)', repeated)
    .option(
      '--retire <name>',
      'old tests with this in their name may be changed or removed (repeatable)',
      repeated,
    )
    .option(
      '--pipeline <name>',
      "default, quick, reviewed, or one from crewline.yaml (a follow-up keeps its parent's)",
    )
    .option('--webhook <url>', 'told when the job ends or needs you')
    .option('--json', 'print only the job, as JSON, on standard output');
}

async function readIdea(words: string[], { file, yes }: JobFlags): Promise<string> {
  if (file === undefined) {
    const idea = words.length > 0 ? words.join(' ') : yes ? null : await askLine('What should be built? ');
    if (idea === null)
      throw new SetupError(`Give an idea: ${CREWLINE} run "Build a calculator", or --file idea.md.`);
    return idea;
  }
  if (words.length > 0) throw new SetupError('Give the idea as words or with --file, not both.');
  const text = readTextFile(file === '-' ? 0 : file);
  if (text === null) throw new SetupError(`There is no file ${file}.`);
  return text.trim();
}

export interface Draft {
  post: (client: CrewlineClient) => Promise<Job>;
  /** The user's folder that the job begins from, and what stays behind in it. */
  folder: string | undefined;
  warnings: string[];
}

/** Checks all that can be checked before a stack is started. */
export async function draftJob(words: string[], flags: JobFlags): Promise<Draft> {
  const { check, protect, retire, pipeline, webhook, from } = flags;
  const parent = from !== undefined && isJobId(from) ? from : undefined;
  const approval = flags.yes ? 'auto' : 'required';
  const request: JobRequest = {
    idea: await readIdea(words, flags),
    approval,
    check,
    protect,
    retire,
    pipeline,
    webhook,
    parent,
    ...setupFrom(flags),
    budget: budgetFrom(flags),
  };
  const [issue] = jobRequestSchema.safeParse(request).error?.issues ?? [];
  if (issue) throw new SetupError(`The ${issue.path.join('.')} ${issue.message}.`);
  const folder = parent ? undefined : from;
  const project = folder === undefined ? undefined : await packProject(folder);
  const warnings = describeLeftOut(project?.leftOut ?? []).map((line) => `Not sent: ${line}.`);
  if (warnings.length > 0)
    warnings.push(
      'If the tests need one of these, `git add` it. Its secret values are still kept from the model.',
    );
  if (project?.note) warnings.push(project.note);

  async function post(client: CrewlineClient): Promise<Job> {
    const job = await client.submit({
      ...request,
      upload: project && (await client.upload(project.archive)),
    });
    if (job.webhook?.secret) note(`The webhook's secret, shown only now: ${job.webhook.secret}`);
    return job;
  }
  return { post, folder, warnings };
}

export function addRunCommands(program: Command): void {
  withJobFlags(
    addCommand(
      program,
      'run [idea...]',
      'build one idea to its end, with live progress',
      'run "Build a todo CLI in Node" --check "npm test"',
    ),
  )
    .option('-o, --out <folder>', 'where the result goes (default: output/<job id>)')
    .option('--local', 'use an open model on this machine')
    .action(
      exitWith(async (words: string[], flags: JobFlags & { out?: string; local?: boolean }) => {
        const settings = loadSettings();
        checkOut(flags.out ?? 'output');
        const { post, folder, warnings } = await draftJob(words, flags);
        warnings.forEach(note);
        const interrupt = onInterrupt();
        await using connection = await connectToWork(settings, flags, interrupt);
        const job = await post(connection.client);
        (flags.json ? note : print)(`Job ${job.id} at ${jobAddress(connection, job.id)}`);
        return await followJob(connection, job.id, { ...flags, folder, seen: 0, interrupt });
      }),
    );

  withJobFlags(
    addCommand(
      program,
      'submit [idea...]',
      'post a job to a running stack and print its id',
      'submit --yes --file idea.md',
    ),
  ).action(
    exitWith(async (words: string[], flags: JobFlags) => {
      const settings = loadSettings();
      const { post, warnings } = await draftJob(words, flags);
      warnings.forEach(note);
      const beforeStarting = () => {
        throw new SetupError(
          `No stack is running. Start one with \`${CREWLINE} up\`, set CREWLINE_URL, or use run.`,
        );
      };
      await using connection = await connect(settings, { workers: true, beforeStarting });
      const job = await post(connection.client);
      print(flags.json ? toJson(job, 2) : job.id);
    }),
  );
}
