import type { CrewlineClient } from '@crewline/client';
import type { Job } from '@crewline/contracts';
import type { Settings } from '@crewline/settings';
import { budgetFrom, type BudgetFlags } from './commands/flags.ts';
import { deliveryFrom, withGrant, type DeliveryFlags } from './remote/delivery-flags.ts';

export interface RetryFlags extends BudgetFlags, DeliveryFlags {
  check?: string;
  fromPhase?: string;
  attempts?: number;
}

export async function retryJob(
  settings: Settings,
  client: CrewlineClient,
  id: string,
  feedback: string,
  flags: RetryFlags,
): Promise<Job> {
  const { check, fromPhase, attempts, push, pr, branch } = flags;
  const { deliver: earlier, repository } = await client.job(id);
  const wanted = deliveryFrom({
    push: push ?? earlier?.type === 'branch',
    pr: pr ?? (!push && earlier?.type === 'pull_request'),
    branch: branch ?? earlier?.branch,
  });
  const deliver = wanted && { ...wanted, issue: earlier?.issue };
  return client.retry(id, {
    feedback: feedback || undefined,
    check,
    fromPhase,
    attempts,
    budget: budgetFrom(flags),
    deliver: deliver && repository ? await withGrant(settings, deliver, repository.url) : deliver,
  });
}
