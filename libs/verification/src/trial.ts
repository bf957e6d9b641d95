import type { VerificationPlan } from '@crewline/contracts';
import type { Repository } from '@crewline/workspace';
import type { CheckRunner, CheckSite, SuiteRun, Tests } from './check-runner.ts';

/** What each part of the final verification works with. */
export interface Trial {
  site: CheckSite;
  repository: Repository;
  runner: CheckRunner;
  plan: VerificationPlan;
  /** The starting commit, the coders' work, and that with the tester's files and the guides. */
  base: string | null;
  head: string;
  commit: string;
  /** The checks on `commit`, and the suites and their tests on `base`. */
  runs: SuiteRun[];
  before: SuiteRun[];
  oldTests: Tests;
  testerFiles: string[];
  isTesters: (test: string) => boolean;
}
