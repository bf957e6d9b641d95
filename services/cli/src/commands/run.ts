import { SetupError } from '@crewline/contracts';
import { loadSettings } from '@crewline/settings';
import type { Command } from 'commander';
import { jobAddress } from '../dashboard-link.ts';
import { draftJob, type JobFlags } from '../draft-job.ts';
import { followJob } from '../follow-job.ts';
import { withDeliveryFlags } from '../remote/delivery-flags.ts';
import { requireWritable } from '../save-result.ts';
import { connect } from '../stack/connect.ts';
import { CREWLINE } from '../terminal/command-name.ts';
import { onInterrupt } from '../terminal/interrupts.ts';
import { note, print, toJson } from '../terminal/output.ts';
import { connectForJob } from './choose-model.ts';
import { addCommand, exitWith } from './declare.ts';
import { repeated, withAttemptsFlag, withBudgetFlags } from './flags.ts';
import { withSetupFlags } from './setup-flags.ts';

function withJobFlags(command: Command): Command {
  return withDeliveryFlags(withAttemptsFlag(withSetupFlags(withBudgetFlags(command))))
    .option('-f, --file <path>', 'read the idea from a file, or with - from standard input')
    .option('--attach <file>', 'a picture or a text document that belongs to the idea (repeatable)', repeated)
    .option('-y, --yes', 'ask nothing: take each default and approve the specification')
    .option('--check <command>', 'a shell command that must pass on the result')
    .option(
      '--from <folder|url|job>',
      "change a project in a folder or at a git URL[#REF], or an earlier job's result",
    )
    .option('--issue <url>', 'take the idea from an issue, and the code from its repository')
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
        requireWritable(flags.out ?? 'output');
        const { post, folder, warnings } = await draftJob(settings, words, flags);
        warnings.forEach(note);
        const interrupt = onInterrupt();
        await using connection = await connectForJob(settings, flags, interrupt);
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
      const { post, warnings } = await draftJob(settings, words, flags);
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
