import type { CommandResult } from '@crewline/sandbox';
import type { Checkout } from '@crewline/workspace';
import type { Chore } from '../chore.ts';

const TIMEOUT_SECONDS = 600;

/** Runs a check, an install or a hook in the sandbox. */
export async function runIn(
  chore: Chore,
  checkout: Checkout,
  command: string,
  env?: Record<string, string>,
  screenshots = true,
) {
  const { sandbox, signal, folder } = chore;
  await sandbox.adopt(checkout.folder);
  const result = await sandbox.run({
    command,
    folder: checkout.folder,
    cacheFolder: folder.cache,
    screenshotFolder: screenshots ? folder.screenshots : undefined,
    timeoutMs: TIMEOUT_SECONDS * 1000,
    signal,
    env,
  });
  signal.throwIfAborted();
  return { ...result, output: chore.secrets.hide(result.output) };
}

export function describeEnding({ exitCode }: CommandResult): string {
  return exitCode === null ? `stopped after ${TIMEOUT_SECONDS} s` : `exit code ${exitCode}`;
}
