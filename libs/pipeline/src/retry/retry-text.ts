import { clipText, listNames } from '@crewline/contracts';
import { describeMissing } from '../gate/evidence-text.ts';
import { shortfallOf } from '../gate/shortfall.ts';
import type { BuildState } from '../job/state.ts';
import { describeFailures } from '../phases/briefings.ts';
import { lines, paragraphs, listPaths } from '../phases/prompt-parts.ts';

/** What the agents of a retry hear about the try before it. */
export function retryNote(earlier: BuildState, reason: string | null, keepsWork: boolean): string {
  const { results, commit, retired } = earlier.verification;
  const failed = results.filter(({ status }) => status === 'failed');
  const files = [...new Set(earlier.tasks.flatMap((task) => task.files))];
  const weakened = retired.flatMap(({ test, isAllowed }) => (isAllowed ? [] : test));
  return paragraphs(
    lines(
      keepsWork
        ? 'This job goes on from an earlier try. Its work is in the project folder: keep what is right, and do what remains.'
        : 'An earlier try of this job was set aside, and its code with it.',
      keepsWork && files.length > 0 && `It made or changed: ${listPaths(files)}`,
      reason && `It ended so: ${clipText(reason, 1_000)}`,
    ),
    ...describeFailures(failed),
    commit && failed.length === 0 && describeMissing(shortfallOf(earlier)),
    keepsWork &&
      weakened.length > 0 &&
      `It changed or removed these tests, which must hold as they were: ${listNames(weakened, 20)}`,
  );
}
