import type { CheckResult } from '@crewline/contracts';
import type { CheckSite } from './check-runner.ts';
export async function checkRunCommand(
  site: CheckSite,
  commit: string,
  _d: string[],
): Promise<{ result: CheckResult | null; howToRun: string[] }> {
  return { result: null, howToRun: (await site.installer.describe(commit)).howToRun };
}
