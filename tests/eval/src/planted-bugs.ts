// Plants bugs in results that an evaluation has kept, to see how many of them the job's own tests catch.
import { jobSchema, SetupError } from '@crewline/contracts';
import { complete, run, TestStack, until, type ScriptedCall } from '@crewline/testing';
import { existsSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import * as z from 'zod';
import { packProject } from '../../../services/cli/src/pack-project.ts';
import { attemptFolders, JOB_FILE } from './out-folder.ts';

const bugsSchema = z.array(
  z.object({
    requirement: z.string(),
    description: z.string(),
    file: z.string(),
    old: z.string(),
    new: z.string(),
  }),
);

export interface PlantedBug {
  attempt: string;
  requirement: string;
  description: string;
  isCaught: boolean;
}

const LONGEST_CHECK_MS = 1_800_000;

const readJson = (path: string): unknown => JSON.parse(readFileSync(path, 'utf8'));

export async function* plantBugs(out: string): AsyncIterable<PlantedBug> {
  const folders = attemptFolders(out).filter((folder) => existsSync(join(folder, 'bugs.json')));
  if (folders.length === 0) throw new SetupError(`No attempt in ${out} has a bugs.json.`);
  const stack = await TestStack.start({ services: ['gateway', 'coder', 'tool-executor'] });
  try {
    for (const folder of folders) {
      const attempt = relative(out, folder);
      const code = join(folder, 'result/code');
      const upload = await stack.client.upload((await packProject(code)).archive);
      const { checks } = jobSchema.parse(readJson(join(folder, JOB_FILE))).verification;
      const commands = new Set(checks.flatMap(({ source, command }) => (source === 'run' ? [] : command)));
      const script = [...commands].map((command) => `(\n${command}\n) || exit 1\n`).join('');
      const fails = (change: ScriptedCall) => failsWith(stack, upload, script, change);
      if (await fails(run('echo unchanged > unchanged.txt')))
        throw new Error(`${attempt} fails with no bug in it.`);

      for (const { requirement, description, file, ...edit } of bugsSchema.parse(
        readJson(join(folder, 'bugs.json')),
      )) {
        if (readFileSync(join(code, file), 'utf8').split(edit.old).length !== 2)
          throw new SetupError(`In ${attempt}, the old text of "${description}" must occur once in ${file}.`);
        const isCaught = await fails([
          'edit_file',
          { file_path: file, old_text: edit.old, new_text: edit.new },
        ]);
        yield { attempt, requirement, description, isCaught };
      }
    }
  } finally {
    await stack.stop();
  }
}

/** A job makes the change, and has all the checks as its own. Its first result decides. */
async function failsWith(
  stack: TestStack,
  upload: string,
  script: string,
  change: ScriptedCall,
): Promise<boolean> {
  const request = { upload, pipeline: 'quick', files: { 'checks.sh': script }, check: 'bash checks.sh' };
  const job = await stack.post(({ turn }) => (turn === 0 ? [change, complete()] : [complete()]), request);
  const status = await until(async () => {
    const { status: state, reason } = await stack.client.job(job.id, { wait: 1 });
    const first = (await stack.log(job)).find(({ metadata }) => metadata.event === 'check_ran')?.metadata;
    if (first?.event === 'check_ran') return first.status;
    if (state !== 'queued' && state !== 'running') throw new Error(`No check ran: ${reason?.message}`);
    return false;
  }, LONGEST_CHECK_MS);
  await stack.client.cancel(job.id).catch(() => {});
  return status === 'failed';
}
