// Plants bugs in results that an evaluation has kept, to see how many of them the job's own tests catch.
import { jobSchema, SetupError } from '@crewline/contracts';
import { addCheck, complete, run, TestStack, type ScriptedCall } from '@crewline/testing';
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
      const commands = checks.flatMap(({ source, command }) =>
        ['project', 'run'].includes(source) ? [] : command,
      );
      const fails = (change: ScriptedCall) => failsWith(stack, upload, [...new Set(commands)], change);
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

/** A job makes the change, and its first final checks decide. */
async function failsWith(
  stack: TestStack,
  upload: string,
  commands: string[],
  change: ScriptedCall,
): Promise<boolean> {
  const work = [change, ...commands.map((command, index) => addCheck(String(index), command)), complete()];
  const { id } = await stack.post(({ task, turn }) => (task === 1 && turn === 0 ? work : [complete()]), {
    upload,
    pipeline: 'quick',
  });
  for (;;) {
    const { status, reason, verification } = await stack.client.job(id, { wait: 1 });
    const isOpen = status === 'queued' || status === 'running';
    if (verification.checks.length === 0 && isOpen) continue;
    if (verification.checks.length === 0) throw new Error(`No check ran: ${reason?.message}`);
    if (isOpen) await stack.client.cancel(id).catch(() => {});
    return verification.checks.some((check) => check.status === 'failed');
  }
}
