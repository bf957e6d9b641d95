// The commands that show a job's change, and bring it into a working folder.
import { printable } from '@crewline/contracts';
import { loadSettings } from '@crewline/settings';
import type { Command } from 'commander';
import { applyJob } from '../apply/apply-job.ts';
import { EXIT } from '../exit-status.ts';
import { connect } from '../stack/connect.ts';
import { describeChanges } from '../terminal/job-text.ts';
import { paint, print } from '../terminal/output.ts';
import { addCommand, exitWith } from './declare.ts';

export function addChangeCommands(program: Command): void {
  addCommand(program, 'diff <job>', "show a job's whole change as a patch", 'diff job_01k… --stat')
    .option('--stat', 'list only the files')
    .action(
      exitWith(async (id: string, { stat }: { stat?: boolean }) => {
        await using connection = await connect(loadSettings(), { workers: false });
        const { client } = connection;
        if (stat) return print(describeChanges(await client.changes(id)).join('\n') || 'No file is changed.');
        const patch = Buffer.from(await (await client.diff(id)).arrayBuffer());
        // A pipe gets the exact bytes, since a patch with others would not apply.
        process.stdout.write(process.stdout.isTTY ? coloured(printable(patch.toString())) : patch);
      }),
    );

  addCommand(
    program,
    'apply <job> [folder]',
    "bring a job's change into a working folder, beside your own",
    'apply job_01k… ../my-app',
  )
    .option('--conflicts', 'apply it even if it conflicts, and mark the conflicts')
    .action(
      exitWith(async (id: string, folder: string | undefined, { conflicts }: { conflicts?: boolean }) => {
        await using connection = await connect(loadSettings(), { workers: false });
        const { isClean, report } = await applyJob(connection.client, id, folder ?? '.', !!conflicts);
        print(report);
        return isClean ? EXIT.ok : EXIT.failed;
      }),
    );
}

function coloured(patch: string): string {
  const colours: Record<string, (text: string) => string> = {
    '+': paint.green,
    '-': paint.red,
    '@': paint.cyan,
    d: paint.bold,
  };
  return patch.replace(/^([+@-]|diff --git ).*/gm, (line) => colours[line[0] ?? '']?.(line) ?? line);
}
