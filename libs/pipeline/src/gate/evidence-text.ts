// How agents are told what evidence is missing.
import { listNames, oneLine } from '@crewline/contracts';
import { lines, paragraphs } from '../phases/prompt-parts.ts';
import type { RepairRequest } from '../tasks/own-tasks.ts';
import type { Shortfall } from './shortfall.ts';

export const EVIDENCE_TASK = 'Show that the work is right';

export function describeMissing({ unchecked, lacksEvidence, flaky, testerUnrun }: Shortfall): string {
  return lines(
    unchecked.length > 0 && 'These requirements have no evidence:',
    ...unchecked.map(({ id, missing }) => `- ${id}: ${missing}`),
    lacksEvidence && "No test fails when this job's work is taken out, so nothing shows that it works.",
    testerUnrun.length > 0 && `None of your tests ran: ${listNames(testerUnrun)}`,
    flaky.length > 0 && `These both pass and fail on the same code: ${listNames(flaky)}`,
  );
}

export function evidenceRequest(shortfall: Shortfall, lastResult: string): Omit<RepairRequest, 'toPlanner'> {
  const { unchecked, weakened } = shortfall;
  const missing = describeMissing(shortfall);
  return {
    title: missing ? EVIDENCE_TASK : 'Restore the earlier tests',
    facts: paragraphs(
      missing,
      weakened.length > 0 &&
        lines(
          'These earlier tests no longer hold:',
          ...weakened.slice(0, 20).map(({ test, reason }) => `- ${test}: ${reason}`),
          `The last coder said: ${oneLine(lastResult, 1_000)}`,
        ),
    ),
    toBuilder: paragraphs(
      missing &&
        `Write tests that run the code and assert its results${unchecked.length > 0 ? ', each with one requirement\'s id in its name, as in "FR-2 subtracts"' : ''}. ` +
          "They must run with the project's usual command, or else through add_check, and fail when function bodies are emptied. Fix the code where they fail.",
      weakened.length > 0 &&
        'Where the idea changes that behaviour, leave the test as it is now. Put each other one back as it was, and fix the code so that it passes.',
      'Then call task_complete.',
    ),
  };
}
