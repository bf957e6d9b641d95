// Checks, installs and hooks run in the sandbox through these.
import { runCommandTool } from '@crewline/contracts';
import { TIMEOUT_SECONDS, type CheckSite } from '@crewline/verification';
import type { Checkout } from '@crewline/workspace';
import { ConfirmationNeeded, permissionFor, requireSandbox } from './permission.ts';
import type { StepInput } from './step-input.ts';

export async function runIn(
  { sandbox, signal, folder, secrets }: StepInput<'sandbox'>,
  checkout: Checkout,
  command: string,
  { env, screenshots = true }: { env?: Record<string, string>; screenshots?: boolean } = {},
) {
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
  return { ...result, output: secrets.hide(result.output) };
}

export function checkSite(input: StepInput<'sandbox' | 'policy'>): CheckSite {
  const checkout = input.folder.checkout(`${input.step.lane}.checks`);
  return {
    checkout,
    run: (command, options) => runIn(input, checkout, command, options),
    async refusalFor(commands) {
      await requireSandbox(input.sandbox);
      const calls = commands.map((command) => ({ name: runCommandTool.name, arguments: { command } }));
      const permissions = calls.map((call) => permissionFor(input, call, runCommandTool.impact));
      if (permissions.some(({ kind }) => kind === 'ask')) throw new ConfirmationNeeded(calls);
      return permissions.find((permission) => permission.kind === 'deny')?.reason ?? null;
    },
  };
}
