import * as z from 'zod';
import { plural } from './amounts.ts';
import { projectSetupSchema } from './project-setup.ts';

const suiteSchema = z.object({
  command: z.string(),
  status: z.enum(['passed', 'failed', 'not_checked']),
  note: z.string(),
  /** Both are 0 where the runner gives no single results. */
  passed: z.int(),
  failed: z.int(),
  /** The first of those that failed. */
  failing: z.array(z.string()),
  /** What a suite printed, if it failed and no test did. */
  output: z.string().optional(),
});
export type SuiteSummary = z.infer<typeof suiteSchema>;

/** What the project's own commands did on the starting commit. */
export const baselineSchema = z.object({
  commands: z.object({ install: z.array(z.string()), build: z.array(z.string()), test: z.array(z.string()) }),
  suites: z.array(suiteSchema),
  /** Why the install failed, or the suite did not start. */
  problem: z.string().nullable(),
  /** What an agent found, and code then ran. */
  found: projectSetupSchema.nullable(),
});
export type Baseline = z.infer<typeof baselineSchema>;

const SHOWN_TESTS = 10;

function failingOf({ failing, failed }: SuiteSummary): string {
  const rest = failed > SHOWN_TESTS ? `; and ${failed - SHOWN_TESTS} more` : '';
  return failing.slice(0, SHOWN_TESTS).join('; ') + rest;
}

export function describeSuite(suite: SuiteSummary): string {
  const { status, note, passed, failed } = suite;
  if (status === 'not_checked') return `did not run (${note})`;
  if (passed + failed === 0)
    return status === 'passed' ? 'passed' : `already fails (${note}), and reports no individual test`;
  if (failed > 0) return `${plural(passed, 'test')} passed and ${failed} already failed: ${failingOf(suite)}`;
  return `${plural(passed, 'test')} passed${status === 'failed' ? `, but it already fails (${note})` : ''}`;
}
