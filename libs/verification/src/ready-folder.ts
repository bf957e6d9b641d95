import type { CheckResult } from '@crewline/contracts';
import { commandsOf, saveShell } from '@crewline/environment';
import type { Checkout } from '@crewline/workspace';
import { problemOf, type CheckSite } from './check-runner.ts';

/** Makes a working folder in which an agent's commands find what the checks will. Returns why its install failed. */
export async function readyFolder(
  { installer, refusalFor }: CheckSite,
  checkout: Checkout,
  commit: string | null,
): Promise<CheckResult | null> {
  const environment = await installer.describe(commit);
  const commands = commandsOf({ ...environment, builds: [] });
  if (commands.length > 0 && (await refusalFor(commands))) {
    await checkout.create(commit);
    return null;
  }
  const { failure } = await installer.prepare(checkout, commit);
  await saveShell(checkout, environment.shell);
  return problemOf(installer, environment, failure);
}
