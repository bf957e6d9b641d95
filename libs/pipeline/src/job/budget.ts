import { budgetedTokens, describeCost, limitsReached } from '@crewline/contracts';
import { totalUsage } from './lookups.ts';
import type { JobState } from './state.ts';

/** Why the job may make no more model calls, or null. */
export function overspending(state: JobState): string | null {
  const spent = totalUsage(state);
  const { tokens, usd } = state.budget;
  const remedy = 'Resume it with a larger budget.';
  const reached = limitsReached(spent, state.budget);
  if (reached.tokens) return `The job has used ${budgetedTokens(spent)} tokens of its ${tokens}. ${remedy}`;
  if (reached.usd) return `The job has cost ${describeCost(spent)} of its $${usd}. ${remedy}`;
  return null;
}
