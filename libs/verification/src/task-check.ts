import type { CheckResult } from '@crewline/contracts';
import { savedBaseline, testsOf } from './baseline.ts';
import { CheckRunner, type CheckSite } from './check-runner.ts';
import { compare, withHiddenFailures } from './compare.ts';

interface TaskWork {
  number: number;
  check: string | null;
  /** The user's check is excused by no baseline. */
  isUsers: boolean;
  /** The commit that its folder started from, and its files now. */
  from: string | null;
  tree: string;
  /** Installing the starting commit did not work either. */
  wasInstallBroken: boolean;
}

/** Runs a task's check on a clean copy of its files. A task that breaks the install fails, with or without a check. */
export async function checkTaskWork(site: CheckSite, work: TaskWork): Promise<CheckResult | null> {
  const { installer } = site;
  const { number: task, check, tree } = work;
  const { installs, manifests } = await installer.describe(tree);
  const mayBreakInstall =
    installs.length > 0 &&
    !work.wasInstallBroken &&
    manifests !== (await installer.describe(work.from)).manifests;
  if (!check && !mayBreakInstall) return null;

  await using runner = await CheckRunner.open(site, tree, check ? [check] : []);
  const { install } = await runner.prepare();
  if (install?.status === 'failed' && mayBreakInstall) return { ...install, task };
  if (!check) return null;
  const run = await runner.run({ source: work.isUsers ? 'user' : 'task', task, command: check });
  const { suites = [] } = (await savedBaseline(installer.site.folder)) ?? {};
  const plain = { ...withHiddenFailures(run, testsOf(suites)), source: 'task' as const };
  if (install && work.wasInstallBroken && plain.status === 'failed')
    return { ...plain, status: 'not_checked', note: 'dependencies could not be installed' };

  const before = suites.find(({ command }) => command === check);
  if (!before) return plain;
  const { result, hasGained } = compare(run, before);
  // An old failure is no reason to send back work that shows something new.
  return result.status === 'failed' || (result.status === 'failed_before' && hasGained && !work.isUsers)
    ? { ...result, source: 'task' }
    : plain;
}
