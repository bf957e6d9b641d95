import { implementTool } from '@crewline/agent';
import { runCommandTool, ToolError } from '@crewline/contracts';
import type { CommandResult } from '@crewline/sandbox';
import type { ToolContext } from '../tool-context.ts';
import { runInWorkspace } from './run-in-workspace.ts';

const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 1800;

/** Some models were trained with a program of this name, and reach for it unasked. */
const startsWithApplyPatch = /^\s*(cd\s[^\n&;]+(&&|;|\n)\s*)?apply_?patch(?=[\s<]|$)(?!\s*\()/;
const applyPatchNotFound = /\bapply_?patch: (command )?not found/;
const NO_APPLY_PATCH =
  'There is no apply_patch here. Change a file with edit_file(file_path, old_text, new_text), or create one with write_file.';

export const runCommand = implementTool(runCommandTool, async (input, context: ToolContext) => {
  const { command, cwd, timeout_seconds: wantedSeconds = DEFAULT_SECONDS } = input;
  if (command.trim() === '') throw new ToolError('Not run. The command is empty.');
  if (startsWithApplyPatch.test(command)) throw new ToolError(`Not run. ${NO_APPLY_PATCH}`);
  const seconds = Math.min(wantedSeconds, MAX_SECONDS);
  const result = await runInWorkspace({ command, cwd, timeoutMs: seconds * 1000 }, context);

  const { blockedHosts, excess } = result;
  const missedPatch = /apply_?patch/.test(command) && applyPatchNotFound.test(result.output);
  const lines = [
    headline(result, seconds),
    result.output.trimEnd(),
    missedPatch && NO_APPLY_PATCH,
    blockedHosts.length > 0 &&
      `The sandbox blocks ${blockedHosts.join(', ')}. Trying again will not help; do without it.`,
    // The watchdog has said so already if it stopped the command.
    !result.output.includes('[Stopped. The workspace') && excess,
  ];
  return { ok: result.exitCode === 0 && !excess && !missedPatch, content: lines.filter(Boolean).join('\n') };
});

export function headline({ ending, exitCode, output }: CommandResult, seconds: number): string {
  switch (ending) {
    case 'exited':
      return `Exit code ${exitCode}${output.trim() ? '' : ', no output'}`;
    case 'timed_out':
      return `Stopped after ${seconds} s. If it needs longer, raise timeout_seconds (at most ${MAX_SECONDS}). Start a server with & and use it in the same command.`;
    case 'aborted':
      return 'Interrupted; the outcome is unknown.';
  }
}
