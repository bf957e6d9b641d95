import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { implementTool } from '@crewline/agent';
import { checkPageTool, shellQuote } from '@crewline/contracts';
import { readPicture } from '@crewline/pictures';
import type { SandboxOptions } from '@crewline/sandbox';
import { EXIT_CODES } from '@crewline/page-check/verdict';
import type { ToolContext } from '../tool-context.ts';
import { runInWorkspace } from './run-in-workspace.ts';

const TIMEOUT_SECONDS = 240;

/** The options that put `check-page` on a sandbox's PATH. `distFolder` holds the executor's bundles. */
export function pageCheckerOptions(distFolder: string): Pick<SandboxOptions, 'programs' | 'packages'> {
  const playwright = createRequire(import.meta.url).resolve('playwright-core/package.json');
  return {
    programs: { 'check-page': join(distFolder, 'check-page.js') },
    packages: { 'playwright-core': dirname(playwright) },
  };
}

export const checkPage = implementTool(
  checkPageTool,
  async ({ page, steps = [], serve }, context: ToolContext) => {
    const args = [`--url=${page || '.'}`, ...(serve ? [`--serve=${serve}`] : []), ...steps];
    const command = `check-page ${args.map(shellQuote).join(' ')}`;
    const result = await runInWorkspace({ command, timeoutMs: TIMEOUT_SECONDS * 1000 }, context);
    const picture = result.screenshot && (await readPicture('The page after the steps', result.screenshot));
    const lines = [
      result.ending === 'timed_out' &&
        `Stopped after ${TIMEOUT_SECONDS} s. Use fewer steps or a faster server.`,
      result.output.trimEnd(),
      result.excess,
    ];
    // A page that could not be judged is nothing for the model to fix.
    const isAcceptable = result.exitCode === EXIT_CODES.passed || result.exitCode === EXIT_CODES.not_checked;
    const content = lines.filter(Boolean).join('\n');
    return { ok: isAcceptable && !result.excess, content, ...(typeof picture === 'object' && { picture }) };
  },
);
