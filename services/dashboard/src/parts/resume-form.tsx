import type { CrewlineClient } from '@crewline/client';
import {
  budgetedTokens,
  describeCount,
  limitsReached,
  type BudgetRequest,
  type Conversation,
  type Job,
} from '@crewline/contracts';
import { useDraft } from '../data/draft.ts';
import { amountOf } from '../start/job-request.ts';
import { Form, say } from './form.tsx';

interface Props {
  of: Job | Conversation;
  onResume: (once: CrewlineClient, budget: BudgetRequest | undefined) => Promise<unknown>;
}

/** For a spent budget, it asks for one that is above what has been spent. */
export function ResumeForm({ of: { id, budget, usage, reason, messageCount }, onResume }: Props) {
  const spent = { tokens: budgetedTokens(usage), usd: usage.costUsd ?? 0 };
  const doubled = (limit: number, used: number) => String(Number((Math.max(limit, used) * 2).toFixed(4)));
  const draft = useDraft(`${id} resume`, {
    tokens: doubled(budget.tokens, spent.tokens),
    usd: doubled(budget.usd ?? 0, spent.usd),
  });
  const needsBudget = reason?.code === 'budget_exhausted';

  function newBudget(): BudgetRequest {
    const tokens = amountOf(draft.values.tokens, 'tokens');
    const usd = budget.usd === null ? null : amountOf(draft.values.usd, 'usd');
    const reached = limitsReached(usage, { tokens, usd });
    if (reached.tokens)
      throw new Error(`${describeCount(spent.tokens)} tokens are spent already. Give more than that.`);
    if (reached.usd) throw new Error(`$${spent.usd.toFixed(4)} is spent already. Give more than that.`);
    return { tokens, usd: usd ?? undefined };
  }
  return (
    <Form
      draft={{ ...draft, name: `${draft.name} ${messageCount}` }}
      onSend={async (once) => onResume(once, needsBudget ? newBudget() : undefined).then(say('Resumed.'))}
    >
      <div class="row ends">
        {needsBudget && (
          <label>
            New budget in tokens
            <input {...draft.field('tokens')} inputMode="numeric" />
          </label>
        )}
        {needsBudget && budget.usd !== null && (
          <label>
            In dollars
            <input {...draft.field('usd')} inputMode="decimal" />
          </label>
        )}
        <button class="primary">Resume</button>
      </div>
    </Form>
  );
}
