import type { TestStack } from '@crewline/testing';
import { execa } from 'execa';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from './meters.ts';

/** Different files of about 2 KB, 50 to a folder. Returns the upload's id. */
export async function uploadProject(stack: TestStack, files: number): Promise<string> {
  const project = mkdtempSync(join(stack.folder, 'project-'));
  for (const folder of range(files / 50)) {
    mkdirSync(join(project, `module${folder}`));
    for (const file of range(50)) {
      const lines = range(50).map((line) => `Line ${line} of file ${file} in module ${folder}, as text.\n`);
      writeFileSync(join(project, `module${folder}`, `file${file}.txt`), lines.join(''));
    }
  }
  const { stdout } = await execa('tar', ['-cz', '-C', project, '.'], { encoding: 'buffer' });
  return stack.client.upload(new Blob([stdout]));
}
