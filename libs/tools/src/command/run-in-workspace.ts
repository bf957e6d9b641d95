import { workspaceExcess, type CommandResult } from '@crewline/sandbox';
import type { ToolContext } from '../tool-context.ts';

export interface WorkspaceResult extends CommandResult {
  /** Set if the command left the workspace over its limits; it says what to remove. */
  excess: string | null;
}

/** Throws the signal's reason after a cancel, since that is no result for the model. */
export async function runInWorkspace(
  request: { command: string; cwd?: string; timeoutMs: number },
  { sandbox, ...context }: ToolContext,
): Promise<WorkspaceResult> {
  await sandbox.adopt(context.folder);
  const result = await sandbox.run({ ...context, ...request });
  context.signal.throwIfAborted();
  return { ...result, excess: await workspaceExcess(context.folder) };
}
