import { decodeText, isProjectPath, plural } from '@crewline/contracts';
import { resolve } from 'node:path';
import * as z from 'zod';
import { applyJob } from '../apply/apply-job.ts';
import { defaultOut, saveResult } from '../save-result.ts';
import { statusWords } from '../terminal/job-text.ts';
import { jobId, type AddTool } from './tool-adder.ts';

const LISTED_FILES = 500;
const PAGE_CHARACTERS = 20_000;
const READ_BYTES = 10 * 1024 * 1024;

export function addResultTools(add: AddTool): void {
  add(
    {
      name: 'list_result_files',
      description: "List the files of a job's result, also while it runs.",
      effect: 'reads',
      input: { job_id: jobId(), prefix: z.string().default('').describe('As in code/src/') },
    },
    async (client, { job_id: id, prefix }) => {
      const files = (await client.files(id)).items.filter(({ path }) => path.startsWith(prefix));
      const lines = files.slice(0, LISTED_FILES).map(({ path, size }) => `${path} (${plural(size, 'byte')})`);
      if (files.length > LISTED_FILES)
        lines.push(`[${files.length - LISTED_FILES} more; give a longer prefix]`);
      return lines.join('\n') || 'No files.';
    },
  );

  add(
    {
      name: 'read_result_file',
      description: "Read a text file of a job's result.",
      effect: 'reads',
      input: {
        job_id: jobId(),
        path: z.string().refine(isProjectPath, 'must be a path as list_result_files gives it'),
        offset: z.int().min(0).default(0).describe('Characters to skip'),
      },
    },
    async (client, { job_id: id, path, offset }) => {
      const chunks: Uint8Array[] = [];
      let bytes = 0;
      for await (const chunk of (await client.file(id, path)).body ?? []) {
        bytes += chunk.length;
        if (bytes > READ_BYTES) throw new Error(`${path} is over the limit of 10 MB. Use save_result.`);
        chunks.push(chunk);
      }
      const text = decodeText(Buffer.concat(chunks));
      if (text === null) throw new Error(`${path} is not text in UTF-8 or UTF-16. Use save_result.`);
      const page = text.slice(offset, offset + PAGE_CHARACTERS).replace(/[\ud800-\udbff]$/, '');
      const end = offset + page.length;
      if (end < text.length) return `${page}\n[The file goes on: offset ${end}]`;
      return page || `[The file has ${plural(text.length, 'character')}]`;
    },
  );

  add(
    {
      name: 'apply_result',
      description:
        "Merge a job's change into the user's working folder, keeping their own edits. If anything conflicts, nothing is changed.",
      effect: 'changes',
      input: { job_id: jobId(), folder: z.string().min(1).describe('Best absolute') },
    },
    async (client, { job_id: id, folder }) => {
      const { isClean, report } = await applyJob(client, id, resolve(folder), false);
      if (!isClean) throw new Error(report);
      return report;
    },
  );

  add(
    {
      name: 'save_result',
      description:
        "Save a job's code and reports in a folder. Nothing is overwritten: what is in the way moves to a previous-* folder there.",
      effect: 'changes',
      input: {
        job_id: jobId(),
        folder: z.string().min(1).optional().describe('Best absolute; default output/<job id>'),
      },
    },
    async (client, { job_id: id, folder }) => {
      const job = await client.job(id);
      const out = resolve(folder ?? defaultOut(job.id));
      await saveResult(client, id, out);
      return `Saved in ${out}: the project in code/, the reports in reports/. Status: ${statusWords(job)}.`;
    },
  );
}
