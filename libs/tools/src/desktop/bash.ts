import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { ToolError, type ToolResult } from '@crewline/contracts';
import { realPath } from '@crewline/sandbox';
import { headline } from '../command/run-command.ts';
import type { DesktopContext } from './context.ts';
import { CallRecord } from './journal.ts';
import type { AllowedFolder } from './allowed-folder.ts';
import { visible } from './wording.ts';

const SECONDS = 300;

export async function runBash(
  allowed: AllowedFolder,
  command: string,
  context: DesktopContext,
): Promise<ToolResult> {
  const { sandbox, journalFolder, callId, cacheFolder, outputFolder, signal } = context;
  if (command.trim() === '') throw new ToolError('Not run. The command is empty.');
  if (await CallRecord.find(journalFolder, callId)) {
    throw new ToolError('This command was started before, and its outcome is unknown. Look at what it did.');
  }
  await CallRecord.begin(journalFolder, callId, { steps: [], refusals: [], folders: [], command });

  const folder = await realpath(context.folder);
  const hidden = allowed.ownPaths.filter((path) => realPath(join(folder, path)) === join(folder, path));
  const timeoutMs = SECONDS * 1000;
  const result = await sandbox.run({
    command,
    folder,
    cacheFolder,
    outputFolder,
    timeoutMs,
    signal,
    personal: { hidden },
  });
  signal.throwIfAborted();
  const lines = [
    result.ending === 'timed_out'
      ? `Stopped after ${SECONDS} s. Do a part at a time.`
      : headline(result, SECONDS),
    result.output.trimEnd(),
    result.blockedHosts.length > 0 && 'There is no network here. Do without it.',
  ];
  return { ok: result.exitCode === 0, content: lines.filter(Boolean).join('\n') };
}

/** The whole command, never clipped: the part left out could be the one that matters. */
export function previewBash(command: string, { sandbox }: DesktopContext): string {
  return [
    sandbox.isolated
      ? 'Runs this in the folder, where it can change or delete anything:'
      : 'Runs this with NO sandbox, so it can reach everything that Crewline can:',
    ...command.split('\n').map((line) => `  ${visible(line)}`),
    'Undo cannot take back what it does.',
  ].join('\n');
}
