import type { CrewlineClient } from '@crewline/client';
import type { Job } from '@crewline/contracts';
import type { Settings } from '@crewline/settings';
import { budgetFrom, type BudgetFlags } from './commands/flags.ts';
import { deliveryFrom, postWithGrant, type DeliveryFlags } from './remote/delivery-flags.ts';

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
  const request = { feedback: feedback || undefined, check, fromPhase, attempts, budget: budgetFrom(flags) };
  return postWithGrant(settings, deliver, repository?.url, (granted) =>
    client.retry(id, { ...request, deliver: granted }),
  );
}
