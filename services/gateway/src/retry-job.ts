import type { RetryRequest } from '@crewline/contracts';
import { createRetry, type BuildState } from '@crewline/pipeline';
import { budgetFor, postOnce } from './post-job.ts';
import { checkDelivery } from './repositories.ts';
import type { Exchange } from './route.ts';
import { requireChoice } from './validation.ts';

export function retryJob(exchange: Exchange, id: string, request: RetryRequest): Promise<BuildState> {
  return postOnce(exchange, { retry: id, ...request }, async (job) => {
    const earlier = await exchange.gateway.jobs.findWithFiles(id, exchange.caller);
    const { pipeline, repository, deliver: asked } = earlier.brief;
    const { fromPhase, deliver: wanted = asked && { ...asked, grant: undefined } } = request;
    const phases = new Map(pipeline.phases.map(({ name }, index) => [name, index]));
    const changes = {
      ...request,
      fromIndex: fromPhase === undefined ? undefined : requireChoice('fromPhase', phases, fromPhase),
      deliver: await checkDelivery(exchange, wanted, repository),
    };
    return createRetry(
      { ...job, budget: budgetFor(exchange, request.budget, earlier.budget) },
      earlier,
      changes,
      Date.now(),
    );
  });
}
